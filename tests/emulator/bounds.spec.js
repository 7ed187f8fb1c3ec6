import { expect, test } from "@playwright/test";
import { runKeeperEmulator } from "./emulators.js";
import { Random } from "./streams.js";

const MIB = 1 << 20;
const start = { start: { size: { cols: 80, rows: 24 }, history: 100 } };
const buildChunk = (text) => text.repeat(Math.ceil(MIB / 16 / text.length));

// Each case is a prefix and a text that is then repeated for 48 MiB.
const UNTERMINATED_INPUTS = {
  "a title": ["\x1b]0;", "a"],
  "a clipboard copy": ["\x1b]52;c;", "QUJD"],
  "a DCS": ["\x1bP$q", "m"],
  "an APC": ["\x1b_", "a"],
  "a parameter list": ["\x1b[", "1;2:"],
  "combining marks": ["a", "\u0301"],
  "joined emoji": ["", "👩\u200d"],
  "pushed titles": [`\x1b]0;${"t".repeat(900)}\x07`, "\x1b[22t"],
  "a link in each cell": ["", [..."ab"].map((c) => `\x1b]8;;https://example.com/${c.repeat(4000)}\x07${c}`).join("")],
  "overwritten clusters": ["", "\re\u0301\u0302"],
};

for (const [name, [head, body]] of Object.entries(UNTERMINATED_INPUTS)) {
  test(`memory stays bounded under ${name} without end`, () => {
    const steps = [start, { feed: head }, { flood: { text: buildChunk(body), times: 768 } }];
    const results = runKeeperEmulator([...steps, { feed: "\x1b\\\x1bcalive" }, { inspect: {} }]);
    expect(results[2].grownBytes).toBeLessThan(16 * MIB);
    expect(results.at(-1).screen[0]).toBe("alive");
  });
}

test("huge counts cost viewers little", () => {
  const counts = [..."b@ABCDEFGHILMPSTXZ"].map((action) => `x\x1b[4294967296${action}`).join("");
  const [, { output }] = runKeeperEmulator([start, { feed: counts }]);
  expect(output.length).toBeLessThan(counts.length);
  expect(Math.max(...output.match(/\d+/g))).toBeLessThan(1000);
});

test("random bytes at the smallest and largest sizes crash nothing", () => {
  const random = new Random(1);
  const bytes = () => random.times(9999, 9999, () => random.pick([random.int(0, 255), 27, 91, random.int(48, 59)]));
  const sizes = [0, 1, 500, 2, 3].flatMap((rows) => [0, 1000, 3].map((cols) => ({ cols, rows })));
  const steps = sizes.flatMap((size) => [{ resize: size }, { feed: bytes() }, { snapshot: { history: true } }]);
  expect(runKeeperEmulator([start, ...steps, { feed: "\x18\x1bcok" }, { inspect: {} }]).at(-1).screen[0]).toBe("ok");
});
