/**
 * An agent chooses background colours for one theme: Codex for the theme at its start, Claude Code for its own setting.
 * If the page uses the other theme, they are converted, and xterm.js then corrects the text contrast.
 */

import type { Rgb } from "./theme";

/** Brightness ranges from 0 to 255. A colour between these two limits works in both themes. */
const MAX_DARK_BRIGHTNESS = 80;
const MIN_LIGHT_BRIGHTNESS = 190;
/** The brightness of a background that is barely distinguishable from the dark terminal's. */
const MIN_BRIGHTNESS_ON_DARK = 26;
/** Coloured backgrounds are more visible on white, so their contrast is multiplied by this factor. */
const CONTRAST_FACTOR_ON_LIGHT = 0.35;

/**
 * Converts `color` to the page's theme, preserving hue and contrast. Pure black is unchanged, because Claude Code's
 * logo uses it in both themes.
 */
export function adaptBackground(color: Rgb, isDarkTheme: boolean): Rgb {
  const brightness = (color[0] + color[1] + color[2]) / 3;
  if (isDarkTheme ? brightness <= MIN_LIGHT_BRIGHTNESS : brightness >= MAX_DARK_BRIGHTNESS || brightness === 0)
    return color;
  const targetBrightness = isDarkTheme
    ? MIN_BRIGHTNESS_ON_DARK + (255 - brightness)
    : 255 - brightness * CONTRAST_FACTOR_ON_LIGHT;
  return color.map((channel) => Math.min(Math.max(Math.round(channel - brightness + targetBrightness), 0), 255)) as Rgb;
}
