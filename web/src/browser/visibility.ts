import { signal } from "@preact/signals";

export const pageVisible = signal(true);

/** Keeps `pageVisible` in sync with the document's visibility. */
export function startVisibilityTracking() {
  const update = () => {
    pageVisible.value = !document.hidden;
  };
  update();
  document.addEventListener("visibilitychange", update);
}
