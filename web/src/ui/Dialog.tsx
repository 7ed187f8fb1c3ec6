import { signal } from "@preact/signals";
import { X } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { IconButton } from "./IconButton";
import { commonMessages } from "./messages";

/** The one modal dialog that is open. */
export const activeDialog = signal<VNode | null>(null);

export function openDialog(dialog: VNode) {
  activeDialog.value = dialog;
}

/** Closes synchronously and restores the focus, so that the caller can then move it. */
export function closeDialog() {
  document.querySelector("dialog")?.close();
  activeDialog.value = null;
}

interface Props {
  title: string;
  class?: string;
  /** Omits the title bar, and uses `title` only as the accessible name. */
  hideTitleBar?: boolean;
  children: ComponentChildren;
}

export function Dialog({ title, class: className = "", hideTitleBar, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    dialog.current?.showModal();
    // Avoids a prominent focus ring on the Close button of a read-only dialog.
    if (document.activeElement?.closest(".dialog-title")) dialog.current?.focus();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={`dialog ${className}`}
      aria-label={title}
      tabIndex={-1}
      closedby="any"
      onCancel={closeDialog}
    >
      {!hideTitleBar && (
        <div class="dialog-title">
          <h2>{title}</h2>
          <IconButton icon={X} label={commonMessages.close} onClick={closeDialog} />
        </div>
      )}
      {children}
    </dialog>
  );
}

/** Returns a function that closes this dialog, unless the user has opened another one since. */
export function useCloseWhileMounted(): () => void {
  const [ownDialog] = useState(activeDialog.peek());
  return () => {
    if (activeDialog.peek() === ownDialog) closeDialog();
  };
}
