// Each feature through the API and the CLI.
import { setTimeout as sleep } from "node:timers/promises";
import { answerRequest, sendPrompt, waitForRequest } from "../../tests/support/agents.js";
import { measureDuration, repeat } from "../util.js";
import { RUN_COUNT, STABILIZATION_DELAY_MS } from "./constants.js";

/** For each operation, its request and its command. */
const listReadOperations = ({ shell, agent }) => ({
  "List sessions": ["/sessions", "ls"],
  "Screen with history": [`/sessions/${shell.id}/screen?history=true`, `screen ${shell.id} --history`],
  "Explain a state": [`/sessions/${agent.id}/explain`, `explain ${agent.id}`],
  Changes: [`/sessions/${shell.id}/changes/patch`, `diff ${shell.id}`],
  Conflicts: ["/conflicts", "conflicts"],
  Timeline: [`/sessions/${agent.id}/timeline`],
  Delegations: [`/sessions/${agent.id}/delegations`, `delegations ${agent.id}`],
  Search: ["/search?text=head", "search head"],
  "Disk use": ["/disk", "disk"],
});

/** `interfaceName` is "API" or "CLI". */
export async function measureCommands(grid, fixture, interfaceName, recordTime) {
  const { agent, repo } = fixture;
  async function cli(args) {
    const { code, stderr } = await grid.cli(Array.isArray(args) ? args : args.split(" "));
    if (code !== 0) throw new Error(stderr);
  }
  const get = (path) => async () => {
    const response = await fetch(`${grid.url}/api${path}`, { headers: { authorization: `Bearer ${grid.token}` } });
    if (!response.ok) throw new Error(await response.text());
    await response.arrayBuffer();
  };
  const post = (path, body) => () => grid.api("POST", path, body);
  async function measure(name, request, command) {
    if (interfaceName === "API") recordTime(name, await measureDuration(request));
    else if (command) recordTime(name, await measureDuration(() => cli(command)));
  }

  for (const [name, [path, command]] of Object.entries(listReadOperations(fixture))) {
    await repeat(RUN_COUNT, () => measure(name, get(path), command));
  }
  await repeat(RUN_COUNT, async (index) => {
    const [name, path] = [`${interfaceName}-${index}`, `/sessions/${agent.id}`];
    const prompt = grid.model.script([{ command: `touch ${name}` }, { replyText: name }]);
    await measure("Send a prompt", () => sendPrompt(grid, agent, prompt), ["send", agent.id, prompt]);
    const request = await waitForRequest(grid, agent, name);
    await sleep(STABILIZATION_DELAY_MS);
    await measure("Approve", () => answerRequest(grid, agent, request), `approve ${agent.id}`);
    await grid.waitForState(agent, (snapshot) => snapshot.state === "done" && snapshot.last_reply === name);
    await measure("Save diagnostics", post(`${path}/diagnostics`), `diagnostics ${agent.id}`);
    await measure("Upload", post(`${path}/uploads?name=a.png`, fixture.upload));
    await measure("Put to sleep", post(`${path}/sleep`), `sleep ${agent.id}`);
    await measure("Wake by a prompt", () => sendPrompt(grid, agent, "Continue"), ["send", agent.id, "Continue"]);
    await grid.waitForState(agent, (snapshot) => snapshot.state === "done" && snapshot.last_reply === "OK.");
  });
  await repeat(RUN_COUNT, async (index) => {
    const name = `${interfaceName}-${index}`;
    const path = `/sessions/${name}`;
    const land = (label, step) =>
      measure(label, post(`${path}/land`, { step, message: name }), `${step} ${name} -m ${name}`);
    await measure("New session", () => grid.start({ repo, name }), `new --agent shell --repo ${repo} --name ${name}`);
    const session = await grid.session({ id: name });
    fixture.edit(session);

    const job = { agent: "codex", repo: session.cwd, name: "job", prompt: "Review" };
    const delegate = `delegate --agent codex --repo ${session.cwd} --name job --prompt Review`;
    await measure("Start a job", post("/jobs", { session: job }), delegate);
    await grid.waitForState({ id: "job" }, (snapshot) => snapshot.job !== "running");
    await measure("A job's report", get("/sessions/job/report"), "report job");
    await grid.api("DELETE", "/sessions/job");
    await sleep(STABILIZATION_DELAY_MS);

    await measure("Stop", post(`${path}/stop`), `stop ${name}`);
    await measure("Resume", post(`${path}/resume`), `resume ${name}`);
    await measure("Remove", () => grid.api("DELETE", path), `rm ${name}`);
    await measure("Restore", post(`/removed/${session.id}/restore`), `restore ${name}`);
    await land("Commit", "commit");
    await land("Push", "push");
    grid.git(["commit", "-q", "--allow-empty", "-m", "Move on"], repo);
    await land("Update", "update");
    await land("Merge", "merge");
    await grid.api("DELETE", path);
    await sleep(STABILIZATION_DELAY_MS);
    await measure("Purge", () => grid.api("DELETE", `/removed/${session.id}`), `purge ${session.id}`);
  });
}
