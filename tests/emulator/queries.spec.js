import { expect, test } from "@playwright/test";
import { feedEmulator, runKeeperEmulator, Viewer } from "./emulators.js";

const size = { cols: 80, rows: 24 };
const start = { start: { size, history: 0 } };

test("queries get xterm.js's answers, in order, and never reach viewers", () => {
  const modes = [1, 3, 6, 7, 8, 9, 12, 25, 45, 47, 66, 67, 1000, 1002, 1004, 1005, 1006, 1007, 1049, 2004, 2026, 2027];
  const queries = [
    ..."c >c 5n 6n ?6n ?u 4$p 8$p 20$p".split(" ").map((query) => `\x1b[${query}`),
    ...modes.map((mode) => `\x1b[?${mode}$p`),
    ...["r", "m", " q", '"q', '"p', "unknown"].map((setting) => `\x1bP$q${setting}\x1b\\`),
  ].join("");
  const stream = `${queries}\x1b[?1;1002;1006;1049;2004h\x1b[4h\x1b[2;9r\x1b[5;7H${queries}`;
  const { replies, output } = feedEmulator(stream);
  expect(replies).toBe(new Viewer(size, 0).write(stream).typed);
  expect(new Viewer(size, 0).write(output).typed).toBe("");
});

test("a query split over reads is answered once", () => {
  const steps = runKeeperEmulator([
    start,
    ...[..."\x1b]7501;?\x07\x1b[c\x1b[>0q\x1b[18t"].map((feed) => ({ feed })),
  ]).slice(1);
  expect(steps.map(({ replies }) => replies).filter(Boolean)).toEqual([
    "\x1b]7501;?\x07",
    "\x1b[?1;2c",
    `\x1bP>|xterm.js(6.0.0)\x1b\\`,
    "\x1b[8;24;80t",
  ]);
  expect(steps.map(({ output }) => output).join("")).toBe("");
});

test("colours are the viewer's, and a program that asked is told of a change", () => {
  const light = { colors: { foreground: [0, 1, 2], background: [255, 254, 253] } };
  const dark = { colors: { foreground: [200, 200, 200], background: [9, 9, 9] } };
  const queryStep = { feed: "\x1b]10;?\x1b\\\x1b]11;?\x07\x1b]4;196;?\x07\x1b[?996n\x1b[?2031h" };
  expect(runKeeperEmulator([start, light, queryStep, light, dark]).map(({ replies }) => replies)).toEqual([
    undefined,
    "",
    "\x1b]10;rgb:0000/0101/0202\x1b\\\x1b]11;rgb:ffff/fefe/fdfd\x07\x1b]4;196;rgb:ffff/0000/0000\x07\x1b[?997;2n",
    "",
    "\x1b[?997;1n",
  ]);
});

test("status and titles are reported, and status is kept from viewers", () => {
  const { reports, output } = feedEmulator(
    "\x1b]7501;state=idle:a=b;c\x1b\\\x1b]0;一\x07\x1b[22t\x1b]2;two\x07\x1b[23t",
  );
  expect(reports).toEqual([{ status: "state=idle:a=b;c" }, { title: "一" }, { title: "two" }, { title: "一" }]);
  expect(output).not.toContain("7501");
  expect(feedEmulator("\x1b]7501;state=id\x18").reports).toEqual([]);
});

test("the clipboard can be written and never read", () => {
  expect(feedEmulator("\x1b]52;c;aGk=\x1b\\\x1b]52;c;?\x07")).toMatchObject({
    output: "\x1b]52;c;aGk=\x07",
    replies: "",
  });
});
