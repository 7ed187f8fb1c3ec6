import { expect, test } from "@playwright/test";
import { assertEquivalent, FINAL_STEPS } from "./differential.js";
import { feedEmulator, runKeeperEmulator, Viewer } from "./emulators.js";

const size = { cols: 80, rows: 24 };
const start = { start: { size, history: 10_000 } };
const buildByteSteps = (text) => [...Buffer.from(text)].map((byte) => ({ feed: [byte] }));

test("a snapshot is exact at every byte of sequences and clusters", () => {
  const text = `\x1b[1;38;2;1;2;3m${"-".repeat(79)}⚠️👩‍💻🇯🇵e\u0301\x1b]8;;https://example.com\x1b\\日\x1b[3b\x1b[6n`;
  const steps = buildByteSteps(text).flatMap((step) => [step, { snapshot: { history: true } }]);
  assertEquivalent(runKeeperEmulator([start, ...steps, ...FINAL_STEPS]), { direct: true });
});

test("no text is lost wherever a read ends", () => {
  const bytes = Buffer.from("éa日b🎉éaé");
  for (let splitOffset = 0; splitOffset < bytes.length; splitOffset++) {
    const steps = runKeeperEmulator([
      start,
      { feed: bytes.subarray(0, splitOffset) },
      { feed: bytes.subarray(splitOffset) },
      { inspect: {} },
    ]);
    expect(steps.at(-1).screen[0]).toBe(bytes.toString());
  }
});

test("a full history is restored, also after narrowing and widening", () => {
  const lines = Array.from({ length: 10_100 }, (_, n) => `\x1b[3${n % 8}mline ${n} ${"x".repeat(n % 70)}\r\n`);
  const resizes = [37, 100].flatMap((cols) => [{ snapshot: { history: true } }, { resize: { cols, rows: 24 } }]);
  const steps = runKeeperEmulator([start, { feed: lines.join("") }, { inspect: {} }, ...resizes, ...FINAL_STEPS]);
  expect(steps[2].full).toHaveLength(10_024);
  expect(steps.at(-1).full.at(-2)).toBe(`line 10099 ${"x".repeat(10_099 % 70)}`);
  assertEquivalent(steps, { direct: true });
});

test("a snapshot restores another keeper, as `attach` needs", () => {
  const [, , { snapshot }] = runKeeperEmulator([
    start,
    { feed: `${"wrapped 日本語 ".repeat(200)}\x1b[?1049;1002;1006h\x1b[2;9r\x1b[44m\x1b[K👍🏽` },
    { snapshot: { history: true } },
  ]);
  expect(runKeeperEmulator([start, { feed: snapshot }, { snapshot: { history: true } }])[2].snapshot).toBe(snapshot);
});

test("lines scrolled out of a region at the top enter the history", () => {
  const { full, output } = feedEmulator("one\r\ntwo\r\nthree\r\nprompt\x1b[1;3r\x1b[2S", { cols: 10, rows: 4 });
  expect(full).toEqual(["one", "two", "three", "", "", "prompt"]);
  expect(new Viewer({ cols: 10, rows: 4 }, 10).write(output).state().normal[0]).toBe("one·······");
});

test("text is read back with soft wraps joined, and without faint placeholders", () => {
  const { full, screen, withoutDim, cursor } = feedEmulator("abcd日本 x\r\n> \x1b[2mAsk\x1b[?25l", {
    cols: 5,
    rows: 4,
  });
  expect(full).toEqual(["abcd日本 x", "> Ask"]);
  expect(screen).toEqual(["abcd", "日本", "x", "> Ask"]);
  expect(withoutDim.at(-1)).toBe(">");
  expect(cursor).toEqual({ col: 4, row: 3, visible: false });
});

test("links keep their addresses through the history", () => {
  const link = "\x1b]8;id=1;https://example.com/a;b\x07link\x1b]8;;\x07";
  const [, , { snapshot }] = runKeeperEmulator([
    start,
    { feed: link + "\n".repeat(30) },
    { snapshot: { history: true } },
  ]);
  const { core } = new Viewer(size, 100).write(snapshot);
  expect(core._oscLinkService.getLinkData(1)).toEqual({ id: "1", uri: "https://example.com/a;b" });
});

test("resetting input modes leaves the screen, even inside a torn sequence", () => {
  const { resetInputModes } = feedEmulator("");
  const { output, screen } = feedEmulator(`\x1b[?1049;1;1003;1004;1006;2004;2026h\x1b=last\x1b[3${resetInputModes}`);
  const viewer = new Viewer(size, 0).write(output);
  expect(screen[0]).toBe("last");
  expect(viewer.terminal.modes).toEqual(new Viewer(size, 0).terminal.modes);
  expect(viewer.core.coreMouseService.activeEncoding).toBe("DEFAULT");
});

test.describe("widths", () => {
  /** The columns that the keeper and xterm.js each give to every text. */
  function widths(texts) {
    const { replies } = feedEmulator(texts.map((text) => `\r${text}\x1b[6n`).join(""));
    const { unicodeService } = new Viewer(size, 0).core;
    return {
      keeper: Array.from(replies.matchAll(/;(\d+)R/g), ([, column]) => column - 1),
      viewer: texts.map((text) => unicodeService.getStringCellWidth(text)),
    };
  }

  test("agree for every code point, alone and before an emoji selector", () => {
    const codes = Array.from({ length: 0x110000 }, (_, code) => code);
    const printable = codes.filter((code) => (code >= 0x20 && code < 0x7f) || (code >= 0xa0 && code >> 11 !== 0x1b));
    const characters = printable.map((code) => String.fromCodePoint(code));
    const texts = [...characters, ...characters.slice(0, 0x20000).map((text) => `${text}\ufe0f`)];
    const { keeper, viewer } = widths(texts);
    expect(texts.filter((_, index) => keeper[index] !== viewer[index]).map(encodeURIComponent)).toEqual([]);
  });

  test("are two columns for new emoji and for sequences", () => {
    const texts = ["🫩", "⚠️", "1️⃣", "👍🏽", "👨‍👩‍👧‍👦", "🇯🇵", "🏳️‍🌈", "か\u3099", "ｶﾞ"];
    const two = texts.map(() => 2);
    expect(widths(texts)).toEqual({ keeper: two, viewer: two });
  });
});
