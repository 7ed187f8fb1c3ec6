import type { ComponentChildren } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { commonMessages } from "./messages";

/** Returns the attributes with which a focused text input controls the {@link Listbox} with this `id`. */
export function getComboboxProps(id: string, expanded: boolean, activeIndex: number) {
  return {
    role: "combobox",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: false,
    "aria-autocomplete": "list",
    "aria-expanded": expanded,
    "aria-controls": expanded ? id : undefined,
    "aria-activedescendant": expanded && activeIndex >= 0 ? `${id}-${activeIndex}` : undefined,
  } as const;
}

interface Props<Item> {
  id: string;
  class: string;
  items: Item[];
  activeIndex: number;
  onSelect: (item: Item) => void;
  children: (item: Item) => ComponentChildren;
}

export function Listbox<Item>({ id, class: className, items, activeIndex, onSelect, children }: Props<Item>) {
  useLayoutEffect(() => {
    document.getElementById(`${id}-${activeIndex}`)?.scrollIntoView({ block: "nearest" });
  }, [id, activeIndex]);
  return (
    <div
      id={id}
      class={className}
      role="listbox"
      tabIndex={-1}
      aria-label={commonMessages.suggestions}
      onMouseDown={(event) => event.preventDefault()}
    >
      {items.map((item, index) => (
        <button
          type="button"
          key={index}
          id={`${id}-${index}`}
          class="row"
          role="option"
          tabIndex={-1}
          aria-selected={index === activeIndex}
          onClick={() => onSelect(item)}
        >
          {children(item)}
        </button>
      ))}
    </div>
  );
}
