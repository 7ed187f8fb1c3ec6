import type { ITheme } from "@xterm/xterm";
import type { Colors } from "../api/types";

/** `background` is also `--terminal-background` in the style sheet. */
const LIGHT_THEME = {
  background: "#ffffff",
  foreground: "#1f232b",
  cursor: "#3a43c4",
  cursorAccent: "#ffffff",
  selectionBackground: "#c9d4fb",
  selectionInactiveBackground: "#e0e4ee",
  black: "#1f232b",
  red: "#c2282d",
  green: "#17763c",
  yellow: "#8f5f00",
  blue: "#1a5fc4",
  magenta: "#9139b8",
  cyan: "#0a7281",
  white: "#c3c7d1",
  brightBlack: "#666d7c",
  brightRed: "#d63a35",
  brightGreen: "#1d8646",
  brightYellow: "#a06a00",
  brightBlue: "#2f70db",
  brightMagenta: "#a34ccb",
  brightCyan: "#0e8091",
  brightWhite: "#f4f5f8",
} satisfies ITheme;

const DARK_THEME: typeof LIGHT_THEME = {
  background: "#111317",
  foreground: "#d9dce3",
  cursor: "#aab1ff",
  cursorAccent: "#111317",
  selectionBackground: "#35416f",
  selectionInactiveBackground: "#2b3040",
  black: "#272b34",
  red: "#f47c7c",
  green: "#6fcf8f",
  yellow: "#e8c170",
  blue: "#74a9f8",
  magenta: "#c99af2",
  cyan: "#62c9d6",
  white: "#c3c7d1",
  brightBlack: "#7f8696",
  brightRed: "#ff9c98",
  brightGreen: "#93e3ab",
  brightYellow: "#f6d794",
  brightBlue: "#9cc3ff",
  brightMagenta: "#ddb9fb",
  brightCyan: "#8fdfe8",
  brightWhite: "#f6f7fa",
};

/** Sets a minimum contrast, because programs may have chosen their text colours for the other theme. */
export function getThemeOptions(isDarkTheme: boolean): { theme: ITheme; minimumContrastRatio: number } {
  return { theme: isDarkTheme ? DARK_THEME : LIGHT_THEME, minimumContrastRatio: 4.5 };
}

export function getMatchColors(isDarkTheme: boolean) {
  const [match, active] = isDarkTheme ? ["#4d4019", "#a86d00"] : ["#ffefb0", "#ffbb33"];
  return {
    matchBackground: match,
    matchOverviewRuler: match,
    activeMatchBackground: active,
    activeMatchBorder: "#ffbb33",
    activeMatchColorOverviewRuler: active,
  };
}

export type Rgb = Colors["background"];

export const unpackRgb = (color: number): Rgb => [(color >> 16) & 255, (color >> 8) & 255, color & 255];
const parseHexColor = (hex: string) => Number.parseInt(hex.slice(1), 16);
const convertHexToRgb = (hex: string) => unpackRgb(parseHexColor(hex));

export const THEME_FOREGROUND_COLORS = [LIGHT_THEME, DARK_THEME].map(({ foreground }) => parseHexColor(foreground));

/** The colours reported to a program that queries the terminal. */
export function getTerminalColors(isDarkTheme: boolean): Colors {
  const { foreground, background } = isDarkTheme ? DARK_THEME : LIGHT_THEME;
  return { foreground: convertHexToRgb(foreground), background: convertHexToRgb(background) };
}
