import { computed } from "@preact/signals";
import { isSystemDark } from "./media";
import { createStoredSignal } from "./storedSignal";

type Theme = "system" | "light" | "dark";

export const theme = createStoredSignal<Theme>("theme", "system");

export const isDarkTheme = computed(() => (theme.value === "system" ? isSystemDark.value : theme.value === "dark"));

/** Keeps the document's `data-theme` attribute and theme colour in sync with `isDarkTheme`. */
export function startThemeSync() {
  isDarkTheme.subscribe(applyTheme);
}

function applyTheme(isDark: boolean) {
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  // A phone's status bar uses `theme-color`.
  const surface = getComputedStyle(document.documentElement).getPropertyValue("--surface");
  document.querySelector("meta[name=theme-color]")?.setAttribute("content", surface);
}
