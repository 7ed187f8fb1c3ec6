import { type ReadonlySignal, type Signal, signal } from "@preact/signals";

const signalsByQuery = new Map<MediaQueryList, Signal<boolean>>();

function createMediaSignal(query: string): ReadonlySignal<boolean> {
  const queryList = matchMedia(query);
  const matches = signal(queryList.matches);
  signalsByQuery.set(queryList, matches);
  return matches;
}

export const isTouchDevice = createMediaSignal("(pointer: coarse)");
/** Matches a phone in portrait or landscape orientation. */
export const isPhone = createMediaSignal("(max-width: 640px), (pointer: coarse) and (max-height: 500px)");
export const isWideViewport = createMediaSignal("(min-width: 641px)");
export const isSystemDark = createMediaSignal("(prefers-color-scheme: dark)");

/** Keeps the signals of this module in sync with their media queries. */
export function startMediaTracking() {
  for (const [queryList, matches] of signalsByQuery) {
    queryList.addEventListener("change", () => {
      matches.value = queryList.matches;
    });
  }
}
