import assert from "node:assert/strict";
import { test } from "node:test";
import { computeLayout, GAP_PX } from "../src/view/layout.ts";

const LAPTOP = { width: 1440, height: 850 };

const CASES = [
  { tileCount: 0, viewport: LAPTOP, expected: { columns: 1, tileWidth: 1428, tileHeight: 838 } },
  { tileCount: 1, viewport: LAPTOP, expected: { columns: 1, tileWidth: 1428, tileHeight: 838 } },
  { tileCount: 2, viewport: LAPTOP, expected: { columns: 2, tileWidth: 711, tileHeight: 838 } },
  { tileCount: 4, viewport: LAPTOP, expected: { columns: 2, tileWidth: 711, tileHeight: 416 } },
  { tileCount: 9, viewport: LAPTOP, expected: { columns: 3, tileWidth: 472, tileHeight: 275 } },
  { tileCount: 2, viewport: { width: 800, height: 1200 }, expected: { columns: 1, tileWidth: 788, tileHeight: 591 } },
  // Tiles keep their minimum height, so the grid scrolls.
  { tileCount: 9, viewport: { width: 300, height: 400 }, expected: { columns: 1, tileWidth: 288, tileHeight: 110 } },
];

for (const { tileCount, viewport, expected } of CASES) {
  test(`the layout of ${tileCount} tiles in ${viewport.width}x${viewport.height}`, () => {
    assert.deepEqual(computeLayout(tileCount, viewport), expected);
  });
}

test("more than 30 tiles keep the layout of 30", () => {
  assert.deepEqual(computeLayout(100, LAPTOP), computeLayout(30, LAPTOP));
});

test("up to 30 tiles fit a laptop's viewport without scrolling", () => {
  for (let tileCount = 1; tileCount <= 30; tileCount++) {
    const { columns, tileWidth, tileHeight } = computeLayout(tileCount, LAPTOP);
    const rowCount = Math.ceil(tileCount / columns);
    assert.ok(columns * (tileWidth + GAP_PX) + GAP_PX <= LAPTOP.width, `${tileCount} tiles exceed the width`);
    assert.ok(rowCount * (tileHeight + GAP_PX) + GAP_PX <= LAPTOP.height, `${tileCount} tiles exceed the height`);
  }
});
