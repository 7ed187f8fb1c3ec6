import assert from "node:assert/strict";
import { test } from "node:test";
import { computePhoneTerminalSize, computeTerminalSize, PADDING_PX, selectFont } from "../src/terminal/geometry.ts";

/** Measures a font whose cell is 8x16 px at the full size of 13 px. */
class FakeCanvas {
  font = "";

  getContext() {
    return this;
  }

  measureText() {
    const scale = Number.parseFloat(this.font) / 13;
    return { width: 8 * scale, fontBoundingBoxAscent: 16 * scale, fontBoundingBoxDescent: 0 };
  }
}

Object.assign(globalThis, { OffscreenCanvas: FakeCanvas, devicePixelRatio: 1 });

/** Returns the box that holds exactly `cols` by `rows` cells of the full-size font. */
function createBox(cols: number, rows: number) {
  return { width: cols * 8 + 2 * PADDING_PX.x, height: rows * 16 + 2 * PADDING_PX.y };
}

const SIZE_CASES = [
  { name: "a large tile is filled", box: createBox(120, 40), expected: { cols: 120, rows: 40 } },
  { name: "three extra columns are ignored", box: createBox(83, 30), expected: { cols: 80, rows: 30 } },
  { name: "four extra columns are used", box: createBox(84, 30), expected: { cols: 84, rows: 30 } },
  { name: "a small tile gets the minimum", box: createBox(20, 5), expected: { cols: 80, rows: 24 } },
  { name: "a huge tile gets the maximum", box: createBox(2000, 900), expected: { cols: 1000, rows: 500 } },
];

for (const { name, box, expected } of SIZE_CASES) {
  test(`terminal size: ${name}`, () => {
    assert.deepEqual(computeTerminalSize(box.width, box.height), expected);
  });
}

const FONT_CASES = [
  { name: "is full size if the terminal fits", box: createBox(80, 24), expectedPx: 13 },
  { name: "shrinks to fit all columns", box: createBox(60, 24), expectedPx: 9.75 },
  { name: "stops shrinking for rows at 10 px", box: createBox(80, 13), expectedPx: 10 },
  { name: "shrinks further to fit a dialog's rows", box: createBox(80, 9), expectedPx: 8.75 },
  { name: "never shrinks below 7 px", box: createBox(10, 2), expectedPx: 7 },
];

for (const { name, box, expectedPx } of FONT_CASES) {
  test(`the font ${name}`, () => {
    assert.equal(selectFont(box, { cols: 80, rows: 24 }).px, expectedPx);
  });
}

test("a phone may have fewer than 80 columns, down to 40x12", () => {
  assert.deepEqual(computePhoneTerminalSize(createBox(50, 30)), { cols: 50, rows: 30 });
  assert.deepEqual(computePhoneTerminalSize(createBox(10, 2)), { cols: 40, rows: 12 });
});
