// Seeded sequences of edits, base moves and landing steps, compared with a model after each action.
import { Random } from "../emulator/streams.js";
import { test } from "../support/index.js";
import { Actions } from "./model-actions.js";
import { Repositories } from "./model-repositories.js";

const SEED_COUNT = Number(process.env.AGENTGRID_TEST_SEEDS ?? 2);
const ACTION_COUNT = 50;
const ACTION_WEIGHTS = {
  edit: 9,
  bumpSubmoduleInSession: 1,
  commitInSession: 2,
  moveLocalBase: 1,
  moveRemoteBase: 2,
  bumpSubmoduleOnBase: 2,
  synchronizeBase: 3,
  commitOnPushedBranch: 2,
  pushAndSquashOnForge: 4,
  commit: 1,
  forecast: 2,
  update: 3,
  handOver: 3,
  updateFromPushedBranch: 4,
  merge: 3,
  squash: 4,
  push: 4,
  landStalePlan: 1,
  remove: 1,
};
const WEIGHTED_ACTIONS = Object.entries(ACTION_WEIGHTS).flatMap(([name, weight]) => Array(weight).fill(name));

for (let seed = 0; seed < SEED_COUNT; seed++) {
  test(`every branch holds exactly what was planned and no file is lost, with seed ${seed}`, async ({ grid }) => {
    const random = new Random(seed);
    const repositories = new Repositories(grid);
    await repositories.startSession({ name: "plain" });
    await repositories.startSession({ name: "snapshot", snapshot: true });
    if (seed % 2 === 1) await repositories.startSession({ name: "remote", base: "origin/main" });
    const actions = new Actions(repositories, random);

    const history = [];
    const runAction = async (name, session) => {
      history.push(`${history.length + 1}. ${name} (${session.name})`);
      const description = await actions[name](session);
      if (!description) return history.pop();
      history.push(`${history.pop()}: ${description}`);
      repositories.verify();
    };
    try {
      repositories.verify();
      while (history.length < ACTION_COUNT) {
        const session = random.pick(repositories.sessions);
        await runAction(session.isRemoved ? "restore" : random.pick(WEIGHTED_ACTIONS), session);
      }
      for (const session of repositories.sessions.filter(({ isRemoved }) => isRemoved))
        await runAction("restore", session);
    } catch (cause) {
      throw new Error(`Seed ${seed} failed at the last of these actions:\n${history.join("\n")}`, { cause });
    }
  });
}
