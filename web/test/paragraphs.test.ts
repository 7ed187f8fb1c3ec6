import assert from "node:assert/strict";
import { test } from "node:test";
import xterm from "@xterm/xterm";
import { buildParagraphs } from "../src/phone/paragraphs.ts";

/** Writes `lines` to a terminal of 20 columns, and converts its last `rowCount` rows. */
async function convertLines(lines: string[], rowCount = 100) {
  const terminal = new xterm.Terminal({ cols: 20, rows: 6, allowProposedApi: true });
  await new Promise<void>((resolve) => terminal.write(lines.join("\r\n"), resolve));
  const paragraphs = buildParagraphs(terminal, rowCount);
  terminal.dispose();
  return paragraphs;
}

const JOINING_CASES = [
  { name: "a row that the terminal wrapped is joined", lines: ["a".repeat(25)], expected: ["a".repeat(25)] },
  {
    name: "indented prose that the program wrapped is joined with a space",
    lines: ["• one two three four", "  five"],
    expected: ["• one two three four five"],
  },
  {
    name: "a word that was split at a hyphen is joined without a space",
    lines: ["  one two three re-", "  run"],
    expected: ["  one two three re-run"],
  },
  {
    name: "a path that was split at a slash is joined without a space",
    lines: ["  see the file src/", "  main.rs"],
    expected: ["  see the file src/main.rs"],
  },
  {
    name: "Japanese is joined without a space",
    lines: ["  あいうえおかきくけ", "  こ"],
    expected: ["  あいうえおかきくけこ"],
  },
  { name: "short indented rows stay separate", lines: ["  one", "  two"], expected: ["  one", "  two"] },
  {
    name: "long rows without indentation stay separate",
    lines: ["one two three four", "five"],
    expected: ["one two three four", "five"],
  },
  { name: "consecutive blank rows collapse into one", lines: ["a", "", "", "b"], expected: ["a", "", "b"] },
  { name: "invisible text becomes spaces", lines: ["a\x1b[8mxy\x1b[0mb"], expected: ["a  b"] },
  { name: "only the last rows are converted", lines: [..."abcdefgh"], rowCount: 2, expected: ["g", "h"] },
];

for (const { name, lines, rowCount, expected } of JOINING_CASES) {
  test(name, async () => {
    const paragraphs = await convertLines(lines, rowCount);
    const actual = paragraphs.map(({ runs }) => runs.map(({ text }) => text).join(""));
    assert.deepEqual(actual, expected);
  });
}

const INDENT_CASES = [
  { line: "plain", indent: 2, isRule: false },
  { line: "  12. item", indent: 6, isRule: false },
  { line: `${" ".repeat(12)}deep`, indent: 8, isRule: false },
  { line: "─".repeat(12), indent: 2, isRule: true },
];

for (const { line, indent, isRule } of INDENT_CASES) {
  test(`"${line}" has indent ${indent} and isRule ${isRule}`, async () => {
    const [paragraph] = await convertLines([line]);
    assert.equal(paragraph?.indent, indent);
    assert.equal(paragraph?.isRule, isRule);
  });
}

test("adjacent cells with the same style form one run", async () => {
  const [paragraph] = await convertLines(["ab\x1b[1;38;2;0;16;255mcd"]);
  assert.deepEqual(paragraph?.runs, [
    { text: "ab", classes: "", color: undefined, background: undefined },
    { text: "cd", classes: "bold colored", color: "#0010ff", background: undefined },
  ]);
});
