import assert from "node:assert/strict";
import { test } from "node:test";
import type { Hunk } from "../src/api/types.ts";
import { buildBlocks } from "../src/changes/lines.ts";

function createHunk(lines: string[]): Hunk {
  return { header: "@@ -10 +20 @@", old_start: 10, new_start: 20, lines };
}

function buildUnifiedLines(lines: string[]) {
  return buildBlocks([createHunk(lines)], false).flatMap(({ rows }) => rows.map(([line]) => line));
}

test("lines are numbered on each side from the start of the hunk", () => {
  const lines = buildUnifiedLines([" a", "-b", "+c", "+d", " e"]);
  assert.deepEqual(
    lines.map((line) => [line?.kind, line?.old, line?.new, line?.text]),
    [
      ["same", 10, 20, "a"],
      ["removed", 11, undefined, "b"],
      ["added", undefined, 21, "c"],
      ["added", undefined, 22, "d"],
      ["same", 12, 23, "e"],
    ],
  );
});

const PAIRING_CASES = [
  { name: "a replaced line", lines: ["-a", "+b"], expected: ["a|b"] },
  { name: "more removed than added lines", lines: ["-a", "-b", "+c"], expected: ["a|c", "b|"] },
  { name: "more added than removed lines", lines: ["-a", "+b", "+c"], expected: ["a|b", "|c"] },
  { name: "runs separated by context", lines: ["-a", " b", "+c"], expected: ["a|", "b|b", "|c"] },
  { name: "an addition before a removal", lines: ["+a", "-b"], expected: ["|a", "b|"] },
];

for (const { name, lines, expected } of PAIRING_CASES) {
  test(`split rows: ${name}`, () => {
    const rows = buildBlocks([createHunk(lines)], true).flatMap((block) => block.rows);
    const actual = rows.map(([oldLine, newLine]) => `${oldLine?.text ?? ""}|${newLine?.text ?? ""}`);
    assert.deepEqual(actual, expected);
  });
}

const CHANGED_RANGE_CASES = [
  { name: "covers entire words", lines: ["-let count = 1;", "+let counter = 1;"], expected: ["count", "counter"] },
  { name: "is empty opposite an insertion", lines: ["-call(a)", "+call(a, b)"], expected: ["", ", b"] },
  { name: "does not split a surrogate pair", lines: ["-face 😀", "+face 😁"], expected: ["😀", "😁"] },
  { name: "is absent for unrelated lines", lines: ["-first line;", "+other text;"], expected: [undefined, undefined] },
];

for (const { name, lines, expected } of CHANGED_RANGE_CASES) {
  test(`the changed range ${name}`, () => {
    const actual = buildUnifiedLines(lines).map((line) => line?.changedRange && line.text.slice(...line.changedRange));
    assert.deepEqual(actual, expected);
  });
}

const LINE_ENDING_CASES = [
  { name: "stripped if all lines have one", lines: [" a\r", "+b\r"], expected: ["a", "b"] },
  { name: "stripped if only the final newline is missing", lines: [" a\r", "+b", "\\"], expected: ["a", "b"] },
  { name: "kept if line endings are mixed", lines: ["-a\r", "+a"], expected: ["a\r", "a"] },
];

for (const { name, lines, expected } of LINE_ENDING_CASES) {
  test(`carriage returns are ${name}`, () => {
    const actual = buildUnifiedLines(lines).map((line) => line?.text);
    assert.deepEqual(actual, expected);
  });
}

test("a missing final newline is recorded on the preceding line", () => {
  const actual = buildUnifiedLines(["-a", "\\", "+a"]).map((line) => line?.hasNoNewline);
  assert.deepEqual(actual, [true, undefined]);
});

test("a long hunk is split into blocks, and only the first has the header", () => {
  const blocks = buildBlocks([createHunk(Array(161).fill("+a"))], false);
  const actual = blocks.map(({ header, rows }) => ({ header, rowCount: rows.length }));
  assert.deepEqual(actual, [
    { header: "@@ -10 +20 @@", rowCount: 80 },
    { header: undefined, rowCount: 80 },
    { header: undefined, rowCount: 1 },
  ]);
});
