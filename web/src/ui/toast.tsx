import { signal } from "@preact/signals";
import { CircleAlert, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import type { ApiCallError } from "../api/http";
import { ErrorText } from "./ErrorMessage";
import { IconButton } from "./IconButton";
import type { Action } from "./Menu";
import { commonMessages } from "./messages";

const WARNING_TOAST_DURATION_MS = 8000;
/** A toast with a button stays longer, to leave time for the click. */
const ACTION_TOAST_DURATION_MS = 20_000;

interface ToastContent {
  kind: "warning" | "offer" | "progress";
  text: ComponentChildren;
  action?: Action;
}

const toast = signal<ToastContent | null>(null);

/** Returns a function that dismisses the toast, unless another has replaced it. */
function showToast(content: ToastContent): () => void {
  toast.value = content;
  return () => toast.peek() === content && dismissToast();
}

function dismissToast() {
  toast.value = null;
}

/** Shows a warning toast for `WARNING_TOAST_DURATION_MS`. */
export function showWarning(text: ComponentChildren) {
  setTimeout(showToast({ kind: "warning", text }), WARNING_TOAST_DURATION_MS);
}

export function showError(error: unknown) {
  showWarning(<ErrorText error={error as ApiCallError} />);
}

/** Reports a failed dynamic import, which means that the server has exited or was rebuilt. */
export function showViewLoadError() {
  showWarning(commonMessages.missingView);
}

/** Shows a toast with a button that runs `action`. */
export function showActionToast(text: string, action: Action) {
  setTimeout(showToast({ kind: "offer", text, action }), ACTION_TOAST_DURATION_MS);
}

/** Shows a progress toast until `promise` settles. For actions without a visible button, such as menu items. */
export function withProgress<Result>(text: string, promise: Promise<Result>): Promise<Result> {
  return promise.finally(showToast({ kind: "progress", text }));
}

export function Toast() {
  if (!toast.value) return null;
  const { kind, text, action } = toast.value;
  function runAction() {
    dismissToast();
    action?.run();
  }
  return (
    <div key={kind} class={`toast toast-${kind}`} role={kind === "warning" ? "alert" : "status"}>
      {kind === "warning" && <CircleAlert />}
      <span class={kind === "progress" ? "progress" : "prose"}>{text}</span>
      {action && (
        <button type="button" class="button" onClick={runAction}>
          {action.label}
        </button>
      )}
      <IconButton icon={X} label={commonMessages.close} onClick={dismissToast} />
    </div>
  );
}
