import { expect, test } from "@playwright/test";
import { runKeeperEmulator, Viewer } from "./emulators.js";
import { generateSteps, interrupt, Random } from "./streams.js";

const paint = { paint: {} };
const filterPaintSteps = (steps) => steps.filter((step) => step.window || step.paint);
const stripWrapMarkers = (lines) => lines.map((line) => line.replace("↪", ""));

test("painting at random moments leaves a window with the terminal's screen, cursor and input modes", () => {
  const size = { cols: 17, rows: 6 };
  for (let seed = 0; seed < 100; seed++) {
    const random = new Random(seed);
    const feeds = generateSteps(random, { odd: true }).map((step) => (step.resize ? paint : step));
    const steps = runKeeperEmulator([
      { start: { size, history: 0 } },
      { window: size },
      ...interrupt(feeds, random, 3, paint),
      paint,
    ]);
    const expected = new Viewer(size, 0)
      .play(
        steps.filter(({ feed }) => feed),
        "output",
      )
      .state();
    const window = new Viewer(size, 0).play(filterPaintSteps(steps), "output").state();
    const { insertMode, originMode, wraparoundMode, reverseWraparoundMode, ...inputModes } = expected.modes;
    expect({ seed, ...window }).toMatchObject({
      seed,
      alternate: stripWrapMarkers(expected.alternate.length > 0 ? expected.alternate : expected.normal),
      cursor: { ...expected.cursor, x: Math.min(expected.cursor.x, size.cols - 1) },
      modes: { ...inputModes, sendFocusMode: true },
    });
  }
});

test("only changed rows are painted, a small window follows the cursor, and leaving restores the terminal", () => {
  const window = { cols: 5, rows: 2 };
  const steps = runKeeperEmulator([
    { start: { size: { cols: 20, rows: 6 }, history: 0 } },
    { window },
    { feed: "\x1b[?1;1003;1006;2004h\x1b=\x1b[5 q\x1b[?25l\x1b[31m\x1b[5H日本語 abc\r\n0123456789\x1b[6;10H" },
    paint,
    paint,
    { feed: "\x1b[6;9H!" },
    paint,
  ]);
  const viewer = new Viewer(window, 0).write("$ ");
  const before = viewer.state();
  expect(viewer.play(filterPaintSteps(steps), "output").screen()).toEqual(["  abc", "567!9"]);
  expect(steps[4].output).toBe("");
  expect(steps[6].output).not.toContain("abc");
  expect(viewer.write(steps[1].leave).state()).toEqual(before);
});
