import type { ComponentChildren } from "preact";
import { closeDialog, Dialog, useCloseWhileMounted } from "./Dialog";
import { ErrorMessage } from "./ErrorMessage";
import { commonMessages } from "./messages";
import { useAction } from "./requests";

interface Props {
  title: string;
  buttonLabel: string;
  action: () => Promise<unknown>;
  children: ComponentChildren;
}

/** Runs `action` on confirmation. Closes if it succeeds, and shows the error otherwise. */
export function ConfirmDialog({ title, buttonLabel, action, children }: Props) {
  const { busy, error, runAction } = useAction();
  const close = useCloseWhileMounted();
  return (
    <Dialog title={title} class="narrow">
      <div class="dialog-body">
        {children}
        {error && <ErrorMessage error={error} />}
      </div>
      <div class="dialog-actions">
        <button type="button" class="button" onClick={closeDialog}>
          {busy ? commonMessages.close : commonMessages.cancel}
        </button>
        <button
          type="button"
          class="button danger"
          aria-busy={busy}
          aria-disabled={busy}
          autofocus
          onClick={() => runAction(() => action().then(close))}
        >
          {buttonLabel}
        </button>
      </div>
    </Dialog>
  );
}
