// Extracts the examples from the documentation and runs them unmodified.
import { execFile } from "node:child_process";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { runCliJson } from "../support/cli.js";
import { expect, test } from "../support/index.js";
import { readRoutePaths } from "../support/routes.js";
import { readText } from "../work/helpers.js";

const root = new URL("../../", import.meta.url);
const readPage = (name) => readFileSync(new URL(name, root), "utf8");
const PAGES = ["README.md", ...readdirSync(new URL("docs", root)).map((name) => `docs/${name}`)].filter((name) =>
  name.endsWith(".md"),
);
const listCodeBlocks = (text, language) =>
  [...text.matchAll(new RegExp(`\`\`\`${language}\n(.*?)\`\`\``, "gs"))].map((match) => match[1]);

/** Runs the example in page `name` that contains `marker`, and waits for the agents between its lines. */
async function runExample(grid, name, marker, replacements = {}) {
  let example = listCodeBlocks(readPage(name), "sh").find((block) => block.includes(marker));
  for (const [from, to] of Object.entries(replacements)) example = example.replaceAll(from, to);
  return (await promisify(execFile)("bash", ["-ec", example], { cwd: grid.repo, env: grid.env })).stdout;
}

test("the examples run", async ({ grid }) => {
  symlinkSync(grid.binary, join(grid.bin, "agentgrid"));
  const helper = { subagent: [{ approvedCommand: "ls" }, { replyText: "Listed." }] };
  grid.model.script([{ command: "touch a.txt" }, helper, { replyText: "Fixed." }], "Fix the CSV parser");
  await runExample(grid, "README.md", "agentgrid new");
  expect(readText((await grid.waitForState({ id: "parser" }, "done")).cwd, "a.txt")).toBe("");

  grid.model.script([{ approvedCommand: "echo fixed > README.md" }, { replyText: "Fixed." }], "Fix the parser");
  const wait = "agentgrid wait fix-codex --state done; agentgrid diff";
  expect(await runExample(grid, "docs/guide.md", "codex,claude", { "agentgrid diff": wait })).toContain("+fixed");
  expect(readText(grid.repo, "README.md")).toBe("fixed\n");

  const [{ agent_id }] = await runCliJson(grid, ["delegations", "parser"]);
  grid.write(".claude/projects/.keep", "");
  const ids = { AGENT_ID: agent_id, " ID": " parser" };
  expect(await runExample(grid, "docs/guide.md", "--show", ids)).toContain("Listed.");
  expect(await runExample(grid, "docs/guide.md", "agentgrid delegate")).toContain('"status": "success"');

  const substitutions = { "~/.local/state/agentgrid": grid.state, "http://127.0.0.1:7501": grid.url };
  expect(JSON.parse(await runExample(grid, "docs/cli.md", "curl", substitutions))).toHaveLength(4);

  const [, documentedCommand] = listCodeBlocks(readPage("docs/guide.md"), "markdown")[0].match(/`(.*)`/);
  const parent = await grid.start({
    agent: "claude",
    script: [{ approvedCommand: documentedCommand }, { replyText: "Handed over." }],
  });
  await grid.waitForState(parent, "done");
  expect(
    await runCliJson(grid, ["report", (await grid.sessions()).find((job) => job.parent === parent.id).id]),
  ).toMatchObject({
    status: "success",
  });

  const scripts = [
    ".local/share/bash-completion/completions/agentgrid",
    ".zfunc/_agentgrid",
    ".config/fish/completions/agentgrid.fish",
  ];
  for (const script of scripts) grid.write(script, "");
  await runExample(grid, "docs/cli.md", "completions");
  for (const script of scripts) expect(readText(grid.home, script)).toContain("rotate-token");
});

test("every command is in the manual, and every option that it names exists", async ({ grid }) => {
  const commands = (await grid.cli(["--help"])).stdout.match(/(?<=^ {2})[a-z-]{2,}(?= {2})/gm);
  const listed = commands.filter((command) => command !== "help");
  expect(listed.filter((command) => !new RegExp(`\`${command}[ \`]`).test(readPage("docs/cli.md")))).toEqual([]);

  const manual = PAGES.map(readPage).join("\n");
  for (const command of listed) {
    const uses = manual.match(new RegExp(`(?<=\`|agentgrid )${command} [^\`#\n]*`, "g")) ?? [];
    const options = uses.flatMap((use) => use.split(" -- ")[0].match(/--[a-z-]+/g) ?? []);
    const help = (await grid.cli([command, "--help"])).stdout;
    expect(
      options.filter((option) => !help.includes(option)),
      command,
    ).toEqual([]);
  }
});

test("every route is in the manual", () => {
  const routes = readRoutePaths();
  // The first table leaves out `/sessions/ID`, and both spell a parameter in capitals.
  const documentedRoutes = routes.map((route) => route.replace("/sessions/{id}/", "/").replace(/\{\w+\}/g, "[A-Z_]+"));
  expect(
    documentedRoutes.filter((route) => !new RegExp(`[ \`](/api)?${route}[?\`]`).test(readPage("docs/cli.md"))),
  ).toEqual([]);
});

test("every link leads to a file and a heading", () => {
  const slug = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .trim()
      .replaceAll(" ", "-");
  for (const name of PAGES) {
    for (const [, link] of readPage(name).matchAll(/\]\(([^):]+)\)/g)) {
      const target = new URL(link, new URL(name, root));
      expect(existsSync(target), `${link} in ${name}`).toBe(true);
      if (target.hash)
        expect(
          readPage(target)
            .match(/^#+ .*/gm)
            .map(slug),
          name,
        ).toContain(target.hash.slice(1));
    }
  }
});

test.describe(() => {
  // No server reads these, so none of the hosts is tried.
  test.use({ gridOptions: { serve: false, agents: false } });

  test("every example of config.toml is valid, and so are the defaults in its table", async ({ grid }) => {
    const rows = [...readPage("docs/configuration.md").matchAll(/^\| `([a-z_.]+)` \| `?(\d+|[[{].*?)`? \|/gm)];
    expect(rows).not.toEqual([]);
    const defaults = rows.map(([, key, value]) => `${key} = ${value}`).join("\n");
    const examples = [defaults, ...PAGES.flatMap((name) => listCodeBlocks(readPage(name), "toml"))];
    for (const example of examples.filter((text) => !text.includes(".agentgrid.toml"))) {
      grid.configure(example);
      expect((await grid.cli(["doctor"])).stdout, example).toMatch(/^ok +config/m);
    }
  });
});
