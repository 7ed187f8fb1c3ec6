import { readFileSync } from "node:fs";
import { expect, openTerminal, runInShell, startShell, test, waitUntil } from "../support/index.js";

const DETACH = "\x1d";
const MODES = ["alternate_on", "cursor_flag", "keypad_cursor_flag", "keypad_flag", "mouse_any_flag", "mouse_sgr_flag"]
  .concat("wrap_flag", "insert_flag", "origin_flag", "scroll_region_upper", "scroll_region_lower")
  .map((mode) => `${mode}=#{${mode}}`)
  .join(" ");

/** Attaches from a plain terminal, whose shell afterwards reports the exit code and whether the termios settings were restored. */
async function attachSession(grid, session) {
  const terminal = await openTerminal(grid);
  const modes = () => terminal.tmux("display-message", "-p", MODES);
  const modesBefore = modes();
  const script = grid.write(
    "attach.sh",
    `before=$(stty -g); '${grid.binary}' attach ${session.id}; code=$?
    [ "$before" = "$(stty -g)" ] && echo "restored, code $code"`,
  );
  terminal.type(`sh ${script}\r`);
  return { terminal, modes, modesBefore };
}

test("attach shows the same session, types into it and follows the window's size", async ({ grid }) => {
  const session = await startShell(grid);
  await runInShell(grid, session, "echo earlier $((6 * 7))");
  const { terminal } = await attachSession(grid, session);
  await terminal.waitForText("earlier 42");
  terminal.type("echo 日本語 $(stty size)\r");
  await terminal.waitForText("日本語 30 100");
  await grid.waitForText(session, "日本語 30 100");

  terminal.tmux("resize-window", "-x", "90", "-y", "25");
  await waitUntil(async () => (await grid.api("GET", `/sessions/${session.id}/screen`)).cols === 90);
  terminal.type("echo begun $?; sleep 600\r");
  await terminal.waitForText("begun 0");
  await waitUntil(() => grid.processes().some(({ command }) => command === "sleep 600"));
  terminal.type("\x03");
  await waitUntil(() => !grid.processes().some(({ command }) => command === "sleep 600"));

  terminal.type(DETACH);
  await terminal.waitForText("restored, code 0");
  await runInShell(grid, session, "true");
});

for (const method of ["attach", "tmux"]) {
  test(`a copy reaches the user's terminal through ${method}, and leaving gives the size back`, async ({ grid }) => {
    const session = await startShell(grid, { tmux: method === "tmux" });
    const tile = (await grid.stream()).watch(session, { size: { cols: 133, rows: 41 } });
    await expect.poll(() => tile.terminal.cols).toBe(133);
    const terminal = await openTerminal(grid);
    terminal.tmux("set-option", "-g", "set-clipboard", "on");
    terminal.type(`${session.tmux_attach ?? `'${grid.binary}' attach ${session.id}`}\r`);
    await expect.poll(() => tile.terminal.cols).toBe(100);

    const copied = () => terminal.tmux("list-buffers", "-F", "#{buffer_sample}").split("\n");
    terminal.type("printf '\\e]52;c;%s\\a' $(printf 'first copy' | base64)\r");
    await expect.poll(copied).toEqual(["first copy"]);
    terminal.type("seq 100000; printf '\\e]52;c;%s\\a' $(printf 'in a flood' | base64); seq 100000\r");
    await expect.poll(copied).toEqual(["in a flood", "first copy"]);

    terminal.type(method === "tmux" ? "\x02d" : DETACH);
    await expect.poll(() => tile.terminal.cols).toBe(133);
  });
}

test("attach shows links, and its mouse points into a larger screen without resizing it", async ({ grid }) => {
  const session = await startShell(grid);
  const { terminal, modes } = await attachSession(grid, session);
  const [painted, typed] = [grid.write("painted", ""), grid.write("typed", "")];
  terminal.tmux("pipe-pane", `cat >> ${painted}`);
  const tile = (await grid.stream()).watch(session, { size: { cols: 120, rows: 50 } });
  await expect.poll(() => tile.terminal.cols).toBe(100);
  const link = "\\e]8;;https://example.com/\\e\\\\link\\e]8;;\\e\\\\";
  tile.type(`stty raw -echo; printf '\\e[50H${link}\\e[?1003;1006h'; cat >> ${typed}\r`);
  await waitUntil(() => modes().includes("mouse_any_flag=1"));
  await expect.poll(() => readFileSync(painted, "utf8")).toContain("\x1b]8;;https://example.com/");

  terminal.type("\x1b[<35;2;3M\x1b[<64;2;30M");
  await expect.poll(() => readFileSync(typed, "utf8")).toBe("\x1b[<35;2;23M\x1b[<64;2;50M");
  expect(await grid.api("GET", `/sessions/${session.id}/screen`)).toMatchObject({ cols: 120 });
  terminal.type("\x1b[Ia\x1b[Ob");
  await expect.poll(() => readFileSync(typed, "utf8")).toMatch(/Mab$/);
});

const DETACH_METHODS = {
  "Ctrl-]": ({ terminal }) => terminal.type(DETACH),
  "the session's end": ({ grid, session }) => grid.api("POST", `/sessions/${session.id}/stop`),
  "the server's end": ({ grid }) => grid.kill(),
  SIGTERM: ({ grid }) => process.kill(grid.processes().find(({ command }) => command.includes(" attach ")).pid),
};

for (const [ending, end] of Object.entries(DETACH_METHODS)) {
  test(`attach leaves the terminal as it found it after ${ending}`, async ({ grid }) => {
    const session = await startShell(grid);
    const switches = "\\e[?1049h\\e[?1003h\\e[?1006h\\e[?1h\\e=\\e[?25l\\e[?7l\\e[4h\\e[2;9r";
    await runInShell(grid, session, `printf '${switches}'`);
    const { terminal, modes, modesBefore } = await attachSession(grid, session);
    await waitUntil(() => modes().includes("mouse_any_flag=1"));
    await end({ grid, session, terminal });
    expect(await terminal.waitForText("restored, code")).toContain("attach.sh");
    expect(modes()).toBe(modesBefore);
  });
}

test("attach refuses without a terminal", async ({ grid }) => {
  const { id } = await grid.start();
  expect(await grid.cli(["attach", id])).toMatchObject({ code: 1, stderr: expect.stringContaining("terminal") });
});
