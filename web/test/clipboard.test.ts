import assert from "node:assert/strict";
import { test } from "node:test";
import type { Terminal } from "@xterm/xterm";
import { onProgramCopy, pasteText } from "../src/terminal/clipboard.ts";

const PASTE_CASES = [
  { name: "the end of a bracketed paste", text: "a\x1b[201~b", expected: "a[201~b" },
  { name: "a signal and a C1 control", text: "a\x03\x1a\x9bb", expected: "ab" },
  { name: "tabs and line endings", text: "a\tb\r\nc\n", expected: "a\tb\r\nc\n" },
  { name: "joined emoji", text: "日本語 👩‍💻", expected: "日本語 👩‍💻" },
];

for (const { name, text, expected } of PASTE_CASES) {
  test(`pasted text with ${name}`, () => {
    const pastedTexts: string[] = [];
    pasteText({ paste: (pasted: string) => void pastedTexts.push(pasted) } as Terminal, text);
    assert.deepEqual(pastedTexts, [expected]);
  });
}

const OSC_52_CASES = [
  { name: "UTF-8 text is copied", request: "c;5pel5pys6Kqe", expected: ["日本語"] },
  { name: "the default selection is copied", request: ";YQ==", expected: ["a"] },
  { name: "a read request is ignored", request: "c;?", expected: [] },
  { name: "an empty payload is ignored", request: "c;", expected: [] },
];

for (const { name, request, expected } of OSC_52_CASES) {
  test(`OSC 52: ${name}`, () => {
    const copiedTexts: string[] = [];
    const parser = { registerOscHandler: (_code: number, handler: (data: string) => boolean) => handler(request) };
    onProgramCopy({ parser } as unknown as Terminal, (text) => copiedTexts.push(text));
    assert.deepEqual(copiedTexts, expected);
  });
}
