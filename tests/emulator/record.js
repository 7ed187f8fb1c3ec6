// Regenerates fixtures/: the output that real programs write to a keeper, with the resizes in between. Needs util-linux's `script`.
import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { TestServer } from "../support/grid.js";

const size = { cols: 100, rows: 30 };
const buildParagraph = (n) =>
  `${n}. **Step ${n}** reads \`parser.rs\`, keeps 日本語 and café intact ✅, and then rewraps each line of the history when the window changes ⚠️ so that nothing is lost.`;
const answer = `${Array.from({ length: 20 }, (_, n) => buildParagraph(n + 1)).join("\n")}\n\nSee [the guide](https://example.com/guide).`;
const file = Array.from({ length: 200 }, (_, n) => `fn step_${n}() {\t// ${buildParagraph(n)}\n}`).join("\n");

async function runConversation({ see, type, resize }) {
  await see("Step 9");
  await resize(72, 24);
  await see(/1\. Yes/);
  await resize(120, 40);
  await type("\r");
  await see("All done.");
  await type("a draft, 下書き");
}

const buildAgentProgram = (command) => ({
  command: (grid) => {
    const script = [{ replyText: answer, wordDelayMs: 8, command: "touch a.txt" }, { replyText: "All done." }];
    return `${command} '${grid.model.script(script, "Explain the parser")}'`;
  },
  play: runConversation,
});

const PROGRAMS = {
  claude: buildAgentProgram("claude"),
  "claude-inline": buildAgentProgram("env CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN=1 claude"),
  codex: buildAgentProgram("codex --no-daemon"),
  "codex-inline": buildAgentProgram("codex --no-daemon --no-alt-screen"),
  vim: {
    command: () => "vim --clean -n -c 'set number' main.rs",
    async play({ see, type, resize }) {
      await see("step_3");
      for (const keys of ["\x06", "\x05\x05\x19", "3dd", "Onew 行\x1b", ":vsplit\r", "Vjj", "\x1b\x04"])
        await type(keys);
      await resize(61, 20);
      await type("G");
    },
  },
  less: {
    command: () => "less main.rs",
    async play({ see, type, resize }) {
      await see("step_3");
      for (const keys of [" ", "kkk", "/café\r", "b"]) await type(keys);
      await resize(57, 35);
      await type("G");
    },
  },
  shell: {
    command: () => "bash",
    async play({ see, type, resize }) {
      await see("$");
      await type("head -60 main.rs | grep --color 本; printf 'e\\u0301 か\\u3099 한글 สวัสดี 👩‍💻 🇯🇵 👍🏽\\n'\r");
      await resize(43, 12);
      await type(`echo ${"全角".repeat(20)} e\u0301 🎉`);
      await type("\x01\x1b[C\x1b[C\x1b[C\x1b[C\x1b[C挿入");
      await resize(90, 30);
      await type("\rls --color -a\r");
    },
  },
};

async function recordProgram(name, { command, play }) {
  const grid = await TestServer.start();
  const log = join(grid.root, "typescript");
  grid.write("demo/main.rs", file);
  const args = ["script", "--quiet", "--flush", "--log-out", log, "--command", command(grid)];
  grid.configure(`[agents.recorded]\ncommand = ${JSON.stringify(args)}\n`);
  const session = await grid.start({ agent: "recorded", worktree: false, size });
  const view = (await grid.stream()).watch(session);
  const resizes = [];
  // These delays affect only the appearance of a recording.
  const waitForRedraw = () => setTimeout(700);
  await play({
    see: (text) => grid.waitForText(session, text),
    type: (keys) => waitForRedraw().then(() => grid.type(session, keys)),
    async resize(cols, rows) {
      await waitForRedraw();
      resizes.push({ at: statSync(log).size, resize: { cols, rows } });
      view.send({ type: "size", size: { cols, rows } });
    },
  });
  await waitForRedraw();

  // One character for each byte, without the lines that `script` adds or the scratch directory's name.
  const bytes = readFileSync(log, "latin1")
    .replace(/\nScript done on .*\n$/, "")
    .replaceAll(grid.root, "/home/".padEnd(grid.root.length, "x"));
  const steps = [];
  let from = bytes.indexOf("\n") + 1;
  for (const { at, resize } of resizes) {
    steps.push({ feed: bytes.slice(from, at) }, { resize });
    from = at;
  }
  steps.push({ feed: bytes.slice(from) });
  writeFileSync(new URL(`fixtures/${name}.json.gz`, import.meta.url), gzipSync(JSON.stringify({ size, steps })));
  grid.close();
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PROGRAMS);
for (const name of names) await recordProgram(name, PROGRAMS[name]);
