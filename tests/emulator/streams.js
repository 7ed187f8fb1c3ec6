// Seeded streams of terminal output.

export class Random {
  constructor(seed) {
    this.state = Math.imul(seed + 1, 0x9e3779b1) >>> 0;
  }

  /** Returns an integer from `min` to `max`, inclusive. */
  int(min, max) {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return min + Math.floor((this.state / 2 ** 32) * (max - min + 1));
  }

  pick(choices) {
    return choices[this.int(0, choices.length - 1)];
  }

  times(min, max, generate) {
    return Array.from({ length: this.int(min, max) }, generate);
  }

  size() {
    return { cols: this.int(2, 24), rows: this.int(2, 9) };
  }
}

const CLUSTERS = [..."日本語é─🎉🫩ｶ", "e\u0301", "か\u3099", "⚠️", "1️⃣", "👍🏽", "👩‍💻", "❤️‍🔥", "🇯🇵", "한"];
const STYLES = "0 1 2 3 5 7 8 9 22 23 27 29 53 55 31 42 94 103 39 49 38;5;200 48;5;17 38;2;1;2;3 48:2::9:8:7".split(
  " ",
);
const UNDERLINES = "4 4:3 21 24 4;58;5;9 4:4;58:2::1:2:3".split(" ");
const INPUT_MODES = [1, 9, 25, 66, 1000, 1002, 1003, 1004, 1006, 1016, 2004, 2026];

const csi = (...parts) => `\x1b[${parts.join("")}`;
const count = (random) => random.pick(["", 0, 1, 2, 3, 7, 30]);
const word = (random) => random.times(1, 30, () => random.pick("abcdefgqx  #1")).join("");
const position = (random) => csi(random.int(0, 10), ";", random.int(0, 26), "H");
const mode = (random, numbers) => csi("?", random.pick(numbers), random.pick("hl"));

/** Sequences that real programs emit. The keeper and an xterm.js that reads it directly have to agree on this. */
const COMMON_CASES = [
  word,
  word,
  word,
  (random) => random.times(1, 8, () => random.pick(CLUSTERS)).join(""),
  (random) => `${word(random)}\r\n`,
  () => "\r\n",
  (random) => random.pick(["\r", "\n", "\b", "\t", "\x1bD", "\x1bE", "\x1bM", "\x1bH", "\x1b=", "\x1b>"]),
  (random) => csi(random.pick(STYLES), "m"),
  (random) => csi(random.pick(UNDERLINES), "m") + word(random) + csi("0m"),
  (random) => `\x1b]8;;https://example.com/${random.int(0, 3)}\x07${word(random)}\x1b]8;;\x1b\\`,
  position,
  (random) => csi(count(random), random.pick("ABCDEFGIZ`ade")),
  (random) => csi(count(random), random.pick("LMPX")),
  (random) => `\r${csi(count(random), "@")}`,
  (random) => csi(random.pick(["K", "J", "3J", "g", "3g"])),
  (random) => csi(random.pick(["1K", "2K", "2J", "S", "3S", "T", "2T"])) + position(random),
  () => `\r${csi("1J")}`,
  (random) => csi(random.pick(["", 1, 1, 2, 3]), ";", random.int(0, 9), "r"),
  (random) => `x${csi(count(random), "b")}`,
  (random) => csi("4h") + word(random) + csi("4l"),
  (random) => `\r${csi("?7l")}${"-".repeat(random.int(24, 30))}${csi("?7h")}`,
  (random) => csi("?6h") + position(random) + word(random) + csi("?6l"),
  (random) => `\x1b(0${word(random)}\x1b(B`,
  (random) => random.pick(["\x1b7", "\x1b8", csi("s"), csi("u")]),
  (random) => mode(random, [47, 1047, 1049, 1049]) + csi(random.pick("ABCD")),
  (random) => mode(random, [...INPUT_MODES, 45]),
  (random) => csi(random.int(0, 6), " q"),
  (random) => `\x1b]${random.pick("02")};${word(random)}\x07`,
  (random) => random.pick([csi("c"), csi("6n"), csi("?2026$p"), "\x1b]11;?\x07", "\x1b]7501;state=idle\x1b\\"]),
  (random) => (random.int(0, 4) === 0 ? random.pick([csi("!p"), `\x1bc${csi("?25h")}`]) : ""),
];

/** Sequences that xterm.js mishandles, and random bytes. Only viewers of the keeper's output have to agree on this. */
const EDGE_CASES = [
  (random) => random.times(1, 6, () => random.pick([..."\u0301\u200d\ufe0f\ufeff\u0085\x7f\0🏽🇯❤👩1日"])).join(""),
  (random) => mode(random, [6, 7, 45, 47, 1048, 1049]),
  (random) => csi(random.pick([4, 20]), random.pick("hl")),
  (random) => csi(random.pick(["", "?"]), random.int(0, 3), random.pick("JK")),
  (random) => csi(random.pick([count(random), 99999999]), random.pick("@STbLMPXIZ")),
  (random) => csi(random.pick([...UNDERLINES, "59", "38", "38;2;1", "38:2:1:2:3", "4:9"]), "m"),
  (random) => `\x1b]8;${random.pick(["", "id=a"])};${random.pick(["", "https://example.com/a;b"])}\x07`,
  (random) => random.pick(["\x1b(0", "\x1b)0", "\x1b(B", "\x0e", "\x0f", csi("22t"), csi("23t"), "\x1bc"]),
  (random) => random.times(1, 8, () => random.pick("\x1b\x1b[[]P_;:?$ 0129\x18\x07\\mHq")).join(""),
  (random) => Buffer.from(random.times(1, 6, () => random.int(0, 255))),
];

/** Steps for the keeper: output, with resizes in between. */
export function generateSteps(random, { odd }) {
  const generators = odd ? [...COMMON_CASES, ...EDGE_CASES, ...EDGE_CASES] : COMMON_CASES;
  return random.times(1, 100, () =>
    random.int(0, 14) === 0 ? { resize: random.size() } : { feed: Buffer.from(random.pick(generators)(random)) },
  );
}

/** Splits the output at `splitCount` random offsets, and inserts `step` at each. */
export function interrupt(steps, random, splitCount, step) {
  const result = [...steps];
  for (let remaining = splitCount; remaining > 0; remaining--) {
    const index = random.int(0, result.length - 1);
    const { feed } = result[index];
    if (!feed) {
      result.splice(index, 0, step);
      continue;
    }
    const byte = random.int(0, feed.length);
    result.splice(index, 1, { feed: feed.subarray(0, byte) }, step, { feed: feed.subarray(byte) });
  }
  return result;
}
