import { Check, type LucideIcon } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Keys } from "./Keys";
import { getNextIndex } from "./listKeys";

export interface Action {
  label: string;
  icon?: LucideIcon;
  /** The key that runs it after the leader. */
  key?: string;
  /** Set for a setting that is on or off. */
  checked?: boolean;
  /** Whether a menu draws a separator above this action. */
  startsGroup?: boolean;
  run: () => void;
}

interface Props {
  label: string;
  class: string;
  actions: () => Action[];
  children: ComponentChildren;
}

/** A button with a drop-down menu. */
export function Menu({ label, class: buttonClass, actions, children }: Props) {
  const id = useId();
  const menu = useRef<HTMLDivElement>(null);
  const [open, setOpen] = useState(false);
  useLayoutEffect(() => {
    if (open) menu.current?.querySelector("button")?.focus();
  }, [open]);

  function onKeyDown(event: KeyboardEvent) {
    if (event.key === "Tab") menu.current?.hidePopover();
    const items = [...(menu.current?.querySelectorAll("button") ?? [])];
    const nextIndex = getNextIndex(event, items.indexOf(event.target as HTMLButtonElement), items.length);
    if (nextIndex !== null) items[nextIndex]?.focus();
  }

  function runAction(action: Action) {
    menu.current?.hidePopover();
    action.run();
  }

  return (
    <>
      <button
        type="button"
        class={buttonClass}
        aria-label={label}
        title={label}
        aria-haspopup="menu"
        popovertarget={id}
      >
        {children}
      </button>
      <div
        ref={menu}
        id={id}
        class="menu"
        role="menu"
        aria-label={label}
        popover="auto"
        onBeforeToggle={(event) => setOpen(event.newState === "open")}
        onKeyDown={onKeyDown}
      >
        {open && actions().map((action) => <MenuItem key={action.label} action={action} onSelect={runAction} />)}
      </div>
    </>
  );
}

function MenuItem({ action, onSelect }: { action: Action; onSelect: (action: Action) => void }) {
  const { icon: Icon, label, key, checked, startsGroup } = action;
  const role =
    checked === undefined
      ? { role: "menuitem" as const }
      : { role: "menuitemcheckbox" as const, "aria-checked": checked };
  return (
    <>
      {startsGroup && <hr />}
      <button type="button" class="row" tabIndex={-1} {...role} onClick={() => onSelect(action)}>
        {Icon && <Icon />}
        <span class="grow">{label}</span>
        {key && (
          <span class="menu-keys" aria-hidden="true">
            <Keys keys={key} />
          </span>
        )}
        {checked && <Check />}
      </button>
    </>
  );
}
