import { useId, useState } from "preact/hooks";
import { isImeEvent } from "../browser/ime";
import { getComboboxProps, Listbox } from "./Listbox";
import { getNextIndex } from "./listKeys";

/** Limits the list, since a repository can have thousands of branches. */
const MAX_SUGGESTIONS = 50;

interface Props {
  id: string;
  value: string;
  placeholder?: string;
  disabled?: boolean;
  /** Shown before anything is typed. */
  suggestions: string[];
  /** Shown while typing. Defaults to the `suggestions` that contain `value`. */
  completions?: string[];
  onChange: (value: string) => void;
}

/** A text input with suggestions that accepts any value. Tab selects a sole completion, as in a shell. */
export function Combobox({ value, suggestions, completions, onChange, ...input }: Props) {
  const listId = useId();
  const [listMode, setListMode] = useState<"none" | "suggestions" | "completions">("none");
  const [activeIndex, setActiveIndex] = useState(-1);
  const matches =
    completions ?? suggestions.filter((suggestion) => suggestion.toLowerCase().includes(value.toLowerCase()));
  const items = { none: [], suggestions, completions: value ? matches : suggestions }[listMode]
    .filter((item) => item !== value)
    .slice(0, MAX_SUGGESTIONS);

  function showList(mode: typeof listMode) {
    setListMode(mode);
    setActiveIndex(-1);
  }

  function selectItem(item: string) {
    onChange(item);
    showList("none");
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isImeEvent(event)) return;
    if (event.key === "ArrowDown" && items.length === 0)
      return showList(listMode === "none" ? "suggestions" : listMode);
    const nextIndex = getNextIndex(event, activeIndex, items.length);
    if (nextIndex !== null) return setActiveIndex(nextIndex);
    const isTabCompletion = event.key === "Tab" && !event.shiftKey;
    const item =
      items[activeIndex] ??
      (isTabCompletion && listMode === "completions" && items.length === 1 ? items[0] : undefined);
    if (item !== undefined && (isTabCompletion || event.key === "Enter")) selectItem(item);
    else if (event.key === "Escape" && items.length > 0) showList("none");
    else return;
    event.preventDefault();
  }

  return (
    <div class="combobox">
      <input
        type="text"
        {...input}
        {...getComboboxProps(listId, items.length > 0, activeIndex)}
        value={value}
        onInput={(event) => {
          onChange(event.currentTarget.value);
          showList("completions");
        }}
        onClick={() => showList("suggestions")}
        onBlur={() => showList("none")}
        onKeyDown={onKeyDown}
      />
      {items.length > 0 && (
        <Listbox id={listId} class="suggestions" items={items} activeIndex={activeIndex} onSelect={selectItem}>
          {(item) => <span class="grow">{item}</span>}
        </Listbox>
      )}
    </div>
  );
}
