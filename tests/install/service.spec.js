import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, runInShell, startShell, test } from "../support/index.js";

test.use({ gridOptions: { serve: false } });

const SPECIAL_CHARACTERS = "50% $off & <more> 状態";

/** Moves the binary and the state to a directory whose name each format has to escape. */
function moveToSpecialDirectory(grid) {
  const directory = join(grid.home, SPECIAL_CHARACTERS);
  mkdirSync(directory);
  copyFileSync(grid.binary, join(directory, "agentgrid"));
  grid.binary = join(directory, "agentgrid");
  grid.state = join(directory, '"state"');
  grid.env.AGENTGRID_HOME = grid.state;
}

const parseSettings = (unit) => Object.fromEntries([...unit.matchAll(/^(\w+)=(.*)/gm)].map((match) => match.slice(1)));
const parseArguments = (line) => line.match(/"(\\.|[^"])*"/g).map((word) => JSON.parse(word).replaceAll("%%", "%"));

test("systemd accepts the unit, and sessions outlive a restart as the unit describes it", async ({ grid }) => {
  moveToSpecialDirectory(grid);
  const { stdout } = await grid.cli(["service", "--manager=systemd", "--install", "--json", "--", "--tmux"]);
  const { path, next } = JSON.parse(stdout);
  expect(path).toBe(join(grid.home, ".config/systemd/user/agentgrid.service"));
  expect(next).toContain("systemctl --user enable --now agentgrid");
  const env = { ...grid.env, XDG_RUNTIME_DIR: grid.env.TMPDIR };
  const verified = spawnSync("systemd-analyze", ["--user", "verify", path], { env, encoding: "utf8" });
  expect(verified.status, verified.stderr).toBe(0);
  expect(verified.stderr).not.toContain("agentgrid.service");

  const unit = parseSettings(readFileSync(path, "utf8"));
  expect(unit).toMatchObject({ KillMode: "process", StandardOutput: "null" });
  const [program, , ...args] = parseArguments(unit.ExecStart);
  const pinned = Object.fromEntries(parseArguments(unit.Environment).map((word) => word.split(/=(.*)/)));
  const cleared = Object.fromEntries(Object.keys(grid.env).map((name) => [name, undefined]));
  const start = () => grid.serve({ command: [program], args, env: { ...cleared, HOME: grid.home, ...pinned } });
  await start();
  const session = await grid.start();
  expect(session.tmux_attach).toMatch(/tmux .*attach/);

  grid.server.kill("SIGTERM");
  await once(grid.server, "exit");
  await start();
  await runInShell(grid, session, "true");
});

test("the launchd agent is a property list that abandons the keepers", async ({ grid, page }) => {
  moveToSpecialDirectory(grid);
  const { stdout } = await grid.cli(["service", "--manager=launchd", "--", "--port", "7000"]);
  const plist = await page.evaluate((xml) => {
    const read = (node) => {
      const children = [...node.children];
      if (node.tagName === "array") return children.map(read);
      if (node.tagName !== "dict") return node.tagName === "string" ? node.textContent : node.tagName === "true";
      const keys = children.filter(({ tagName }) => tagName === "key");
      return Object.fromEntries(keys.map((key) => [key.textContent, read(key.nextElementSibling)]));
    };
    const parsed = new DOMParser().parseFromString(xml, "application/xml");
    return parsed.querySelector("parsererror")?.textContent ?? read(parsed.querySelector("plist > dict"));
  }, stdout);
  expect(plist).toMatchObject({
    ProgramArguments: [grid.binary, "serve", "--no-open", "--port", "7000"],
    EnvironmentVariables: { AGENTGRID_HOME: grid.state },
    AbandonProcessGroup: true,
  });
});

test("an option that serve would refuse makes no unit", async ({ grid }) => {
  expect(await grid.cli(["service", "--", "--prot", "1"])).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("--prot"),
  });
});

test("completions work in bash, fish and zsh, and offer no hidden command", async ({ grid }) => {
  const script = async (shell) => grid.write("completions/_agentgrid", (await grid.cli(["completions", shell])).stdout);
  const run = (shell, code) => execFileSync(shell, ["-c", code], { env: grid.env, encoding: "utf8" }).trim();

  const inBash = `COMP_WORDS=(agentgrid ''); COMP_CWORD=1; _agentgrid agentgrid '' agentgrid; echo \${COMPREPLY[*]}`;
  const commands = run("bash", `. ${await script("bash")}; ${inBash}`).split(" ");
  expect(commands).toEqual(expect.arrayContaining(["serve", "new", "doctor", "--json"]));
  expect(commands).not.toContain("keeper");
  expect(run("fish", `source ${await script("fish")}; complete -C 'agentgrid wait x --state wai'`)).toBe("waiting");

  await script("zsh");
  await grid.serve();
  const session = await startShell(grid);
  grid.write(".zshrc", "fpath+=~/completions; autoload compinit; compinit -u; PS1='zsh> '\n");
  await grid.type(session, "zsh\r");
  await grid.waitForText(session, "zsh>");
  await grid.type(session, "agentgrid new --permis\t");
  await grid.waitForText(session, "--permission-mode");
});
