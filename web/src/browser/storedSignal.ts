import { type Signal, signal } from "@preact/signals";

/** One handler per stored signal, which applies a change that another tab made. */
const storageHandlers: ((event: StorageEvent) => void)[] = [];

/**
 * Returns a signal that is persisted in `storage`. With `localStorage`, the default, it is synchronized across tabs.
 */
export function createStoredSignal<T>(name: string, initial: T, storage = localStorage): Signal<T> {
  const key = `agentgrid.${name}`;
  const parseValue = (json: string | null): T => (json === null ? initial : JSON.parse(json));
  let storedValue = parseValue(storage.getItem(key));
  const value = signal(storedValue);
  value.subscribe((next) => {
    // Writing back what another tab wrote could undo that tab's next change.
    if (next === storedValue) return;
    storedValue = next;
    try {
      storage.setItem(key, JSON.stringify(next));
    } catch {
      // A draft that is too large to store must still be editable.
    }
  });
  storageHandlers.push((event) => {
    if (event.storageArea !== storage || event.key !== key) return;
    storedValue = parseValue(event.newValue);
    value.value = storedValue;
  });
  return value;
}

/** Applies changes from other tabs to all stored signals, including those that are created later. */
export function startStorageSync() {
  addEventListener("storage", (event) => {
    for (const handleChange of storageHandlers) handleChange(event);
  });
}
