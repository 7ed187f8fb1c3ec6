import type { ComponentChildren } from "preact";
import { isImeEvent } from "../browser/ime";

interface Props {
  class: string;
  onSubmit: () => void;
  children: ComponentChildren;
}

/** A form that Enter or Ctrl+Enter submits, unless that Enter confirms an IME's text. */
export function Form({ onSubmit, ...rest }: Props) {
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter") return;
    // Safari ends the composition before this keydown, and would then submit.
    if (isImeEvent(event)) {
      if (!event.isComposing) event.preventDefault();
    } else if (event.ctrlKey || event.metaKey) submit(event);
  }

  function submit(event: Event) {
    event.preventDefault();
    onSubmit();
  }

  return <form {...rest} onKeyDown={onKeyDown} onSubmit={submit} />;
}
