// `delegations --from` on a gigabyte: copies, under new ids, of one real session of each agent.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { TestServer } from "../../tests/support/grid.js";
import { readMemoryKibibytes } from "../../tests/support/proc.js";
import { writeFileWithParents } from "../../tests/support/test-environment.js";
import { waitUntil } from "../../tests/support/wait.js";
import { measureDuration, median, repeat } from "../util.js";

const TOTAL_BYTES = 1e9;
const SUBAGENTS = 3;
const TRANSCRIPT_DIRECTORIES = { claude: ".claude/projects", codex: ".codex/sessions" };
const ID = /[0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?<=\ba)[0-9a-f]{8}(?=[0-9a-f]{8}\b)/g;
const PYTHON = `
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in open(path): json.loads(line)
`;

/** The main agent and each sub-agent make twenty calls that print source code. */
async function recordTranscripts(grid, agent) {
  const source = readFileSync(new URL("../../server/terminal/emulator.rs", import.meta.url));
  const file = grid.write("demo/source.rs", source);
  const calls = [10, 20, 40, 80, 160].map((lines) => ({ approvedCommand: `head -${lines} ${file}` }));
  const work = Array(4).fill({ replyText: "Reading on.", calls });
  const subagents = Array(SUBAGENTS).fill({ subagent: [...work, { replyText: "It is all read." }] });
  await grid.waitForState(
    await grid.start({ agent, script: [...work, { calls: subagents }, { replyText: "Done." }] }),
    "done",
  );
  const directory = join(grid.home, TRANSCRIPT_DIRECTORIES[agent]);
  await waitUntil(
    async () => (await grid.api("GET", `/delegations?from=${directory}`)).summary.tool_results.total === SUBAGENTS * 20,
  );
  const names = readdirSync(directory, { recursive: true }).filter((name) => statSync(join(directory, name)).isFile());
  return names.map((name) => [name, readFileSync(join(directory, name), "utf8")]);
}

function replicateFiles(files, directory, bytes) {
  const copies = Math.ceil(bytes / files.reduce((total, [, content]) => total + Buffer.byteLength(content), 0));
  const ids = [...new Set(files.flatMap(([name]) => name.match(ID) ?? []))];
  for (let copy = 0; copy < copies; copy++) {
    const idPairs = ids.map((id) => [id, randomBytes(4).toString("hex")]);
    const replaceIds = (content) => idPairs.reduce((result, pair) => result.replaceAll(...pair), content);
    for (const [name, content] of files) writeFileWithParents(join(directory, replaceIds(name)), replaceIds(content));
  }
  return copies * SUBAGENTS;
}

/** Reads the peak RSS while the process is blocked on its full stdout pipe. */
async function measurePeakMib(binary, args, env) {
  const child = spawn(binary, args, { env });
  await new Promise((resolve) => child.stdout.once("readable", resolve));
  const peak = readMemoryKibibytes(child.pid, "VmHWM", "status") / 1024;
  await text(child.stdout);
  return peak;
}

export async function measureTranscripts(target) {
  const { binary } = target.grid;
  if (!target.isAgentgrid) return {};
  const grid = Object.assign(await TestServer.start({ serve: false }), { binary });
  try {
    await grid.serve();
    const directory = join(grid.root, "logs");
    const recorded = [await recordTranscripts(grid, "claude"), await recordTranscripts(grid, "codex")];
    for (const { id } of await grid.sessions()) await grid.api("POST", `/sessions/${id}/stop`);
    const expected = recorded.reduce(
      (count, files, index) => count + replicateFiles(files, join(directory, `${index}`), TOTAL_BYTES / 2),
      0,
    );
    execFileSync("sync");
    const args = ["delegations", "--json", "--from", directory];
    const run = (more = []) => execFileSync(binary, [...args, ...more], { env: grid.env, maxBuffer: 1e8 });
    const { count, tool_calls } = JSON.parse(run(["--summary"]));
    if (count !== expected || tool_calls.total !== expected * 20)
      throw new Error(`Found ${count} of ${expected} delegations.`);
    const agentgridTime = median(await repeat(5, () => measureDuration(() => run())));
    const python = median(
      await repeat(3, () => measureDuration(() => execFileSync("python3", ["-c", PYTHON, directory]))),
    );
    const transcriptsMemory = await measurePeakMib(binary, args, grid.env);
    return {
      transcripts: agentgridTime,
      transcriptsPython: python,
      transcriptsOverPython: agentgridTime / python,
      transcriptsMemory,
    };
  } finally {
    grid.close();
  }
}
