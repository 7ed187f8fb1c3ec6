import assert from "node:assert/strict";
import { test } from "node:test";
import { adaptBackground } from "../src/terminal/backgrounds.ts";
import type { Rgb } from "../src/terminal/theme.ts";

const CASES: { name: string; color: Rgb; isDarkTheme: boolean; expected: Rgb }[] = [
  { name: "light grey becomes dark", color: [240, 240, 240], isDarkTheme: true, expected: [41, 41, 41] },
  { name: "light green keeps its hue", color: [220, 250, 220], isDarkTheme: true, expected: [41, 71, 41] },
  { name: "dark grey becomes light", color: [40, 40, 40], isDarkTheme: false, expected: [241, 241, 241] },
  { name: "channels are clamped", color: [60, 0, 0], isDarkTheme: false, expected: [255, 228, 228] },
  { name: "dark grey is unchanged", color: [40, 40, 40], isDarkTheme: true, expected: [40, 40, 40] },
  { name: "mid grey is unchanged", color: [128, 128, 128], isDarkTheme: false, expected: [128, 128, 128] },
  { name: "pure black is unchanged", color: [0, 0, 0], isDarkTheme: false, expected: [0, 0, 0] },
];

for (const { name, color, isDarkTheme, expected } of CASES) {
  test(`${name} in the ${isDarkTheme ? "dark" : "light"} theme`, () => {
    assert.deepEqual(adaptBackground(color, isDarkTheme), expected);
    // `mapColors` applies the function to its own result.
    assert.deepEqual(adaptBackground(expected, isDarkTheme), expected);
  });
}
