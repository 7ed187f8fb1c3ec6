// A grid of a given size: sessions, a repository, changes, history and a transcript.
import { appendFileSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { sendPrompt } from "../../tests/support/agents.js";
import { createRepository } from "../../tests/support/test-environment.js";
import { generateLog } from "../log.js";
import { repeat } from "../util.js";

/** Returns `count` real-world files, sampled from the page's npm packages. */
function sampleFiles(count) {
  const directory = join(import.meta.dirname, "../../web/node_modules");
  const isSample = (file) => file.isFile() && file.size < 50_000;
  const names = readdirSync(directory, { recursive: true })
    .filter((name) => !/(^|\/)\./.test(name) && isSample(lstatSync(join(directory, name))))
    .sort();
  const pick = (index) => names[Math.floor((index * names.length) / count)];
  return Array.from({ length: count }, (_, index) => [
    pick(index).replaceAll("node_modules", "packages"),
    readFileSync(join(directory, pick(index))),
  ]);
}

export async function populate(grid, size) {
  const files = sampleFiles(size.files);
  for (const [name, content] of files) grid.write(`large/${name}`, content);
  grid.git(["config", "--global", "gc.auto", "0"]);
  const repo = createRepository(join(grid.home, "large"), grid.env);
  appendFileSync(join(grid.home, ".codex/config.toml"), `\n[projects."${repo}"]\ntrust_level = "trusted"\n`);
  grid.git(["clone", "-q", "--bare", repo, "origin.git"], grid.home);
  grid.git(["remote", "add", "origin", join(grid.home, "origin.git")], repo);
  const edit = ({ cwd }) => {
    const changed = files.filter((_, index) => index % (size.files / size.changedFiles) === 0);
    for (const [name] of changed) appendFileSync(join(cwd, name), "\n// One more line.".repeat(20));
  };
  const shell = await grid.start({ repo });
  edit(shell);
  await sendPrompt(
    grid,
    shell,
    `cat ${grid.write("history.log", generateLog({ lines: size.historyLines }))}; echo end-$?`,
  );
  await grid.waitForText(shell, "end-0");

  const calls = Array.from({ length: 10 }, (_, index) => ({
    approvedCommand: `head -40 '${join(repo, files[index * 7][0])}'`,
  }));
  const work = Array(size.toolCalls / 20).fill({ calls });
  const script = [...work, { subagent: [...work, { replyText: "It is read." }] }, { replyText: "Done." }];
  const agent = await grid.start({ agent: "claude", script });
  await grid.waitForState(agent, "done");
  await repeat(size.sessions - 2, async (index) => {
    appendFileSync(join((await grid.start()).cwd, `${index % 5}.txt`), `${index}\n`);
  });
  return { repo, edit, shell, agent, upload: Buffer.alloc(size.uploadBytes, "x") };
}
