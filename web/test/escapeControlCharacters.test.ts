import assert from "node:assert/strict";
import { test } from "node:test";
import { escapeControlCharacters } from "../src/ui/escapeControlCharacters.ts";

const CASES = [
  { name: "an escape sequence is escaped", text: "a\x1b[2Kb", expected: "a<U+001B>[2Kb" },
  { name: "a lone carriage return is escaped", text: "a\rb", expected: "a<U+000D>b" },
  { name: "a bidi override is escaped", text: "a\u202eb", expected: "a<U+202E>b" },
  { name: "tabs and newlines are unchanged", text: "a\tb\nc\r\n", expected: "a\tb\nc\r\n" },
  { name: "printable non-ASCII text is unchanged", text: "日本語 😀", expected: "日本語 😀" },
];

for (const { name, text, expected } of CASES) {
  test(name, () => {
    assert.equal(escapeControlCharacters(text), expected);
  });
}
