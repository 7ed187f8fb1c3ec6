import "./launch.css";
import { signal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { type ApiCallError, callApi } from "../api/http";
import type { LaunchOptions, NewSession, Session, Setup, SetupChoice } from "../api/types";
import { SetupReview } from "../resume/SetupReview";
import { activeDialog, closeDialog, Dialog, openDialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Form } from "../ui/Form";
import { commonMessages } from "../ui/messages";
import { Progress } from "../ui/Progress";
import { showError, showWarning } from "../ui/toast";
import { focusTile } from "../view/tiles";
import { buildLaunchForm, buildLaunchRequest, clearAfterStart, type LaunchForm, updateDraft } from "./draft";
import { Fields, getInvalidField } from "./Fields";
import { messages } from "./messages";
import { launchOptions, launchOptionsError, loadLaunchOptions } from "./options";
import { PermissionSummary } from "./PermissionSummary";
import { listStartWarnings, startSessions } from "./start";

// Module state, because the dialog may be closed and reopened while a large worktree is being created.
const isStarting = signal(false);
const launchError = signal<ApiCallError | null>(null);
const untrustedSetup = signal<Setup | null>(null);

export function openLaunchDialog(agent?: string) {
  if (agent) updateDraft({ agent });
  launchError.value = null;
  untrustedSetup.value = null;
  loadLaunchOptions();
  openDialog(<LaunchDialog />);
}

async function submitForm(form: LaunchForm, setup?: SetupChoice) {
  if (isStarting.value) return;
  isStarting.value = true;
  launchError.value = null;
  untrustedSetup.value = null;
  const isOpen = () => activeDialog.value?.type === LaunchDialog;
  const request = buildLaunchRequest(form, setup);
  try {
    const { sessions, error } = await startSessions(request, form.host);
    if (error) {
      // A retry must not start a second session for an agent that has already started.
      const [agent, ...also] = form.also.slice(sessions.length - 1);
      updateDraft({ agent, also });
      throw error;
    }
    const warnings = new Set(sessions.flatMap(listStartWarnings));
    if (warnings.size > 0) showWarning([...warnings].join(" "));
    if (clearAfterStart(form) && isOpen()) {
      closeDialog();
      focusTile((sessions[0] as Session).id);
    }
  } catch (error) {
    if ((error as ApiCallError).code === "setup_untrusted")
      untrustedSetup.value = await fetchSetup(request.session, form.host);
    if (isOpen()) launchError.value = error as ApiCallError;
    else showError(error);
  }
  isStarting.value = false;
}

function fetchSetup({ repo, base, branch }: NewSession, host: string | null): Promise<Setup | null> {
  return callApi("GET /setup", { query: { repo, base, branch }, host }).catch(() => null);
}

function LaunchDialog() {
  const options = launchOptions.value;
  return (
    <Dialog title={messages.title} class="launch">
      {options && <LaunchFormView options={options} />}
      {!options && (
        <div class="dialog-body">
          {launchOptionsError.value ? <ErrorMessage error={launchOptionsError.value} /> : <Progress />}
        </div>
      )}
    </Dialog>
  );
}

function LaunchFormView({ options }: { options: LaunchOptions }) {
  const form = buildLaunchForm(options);
  const error = launchError.value;
  const invalidField = error && getInvalidField(error);
  useLayoutEffect(() => document.getElementById("launch-prompt")?.focus(), []);
  useLayoutEffect(() => document.getElementById(`launch-${invalidField}`)?.focus(), [invalidField]);

  function clearErrorOnEdit({ target }: Event) {
    if ((target as Element).id === `launch-${invalidField}`) launchError.value = null;
  }

  if (untrustedSetup.value)
    return <SetupReview setup={untrustedSetup.value} onStart={(choice) => submitForm(form, choice)} />;
  const { config_problem } = options;
  const generalError: ApiCallError | null =
    error && !invalidField
      ? error
      : config_problem
        ? { code: "bad_config", message: config_problem, details: null }
        : null;
  return (
    <Form class="launch-form" onSubmit={() => submitForm(form)}>
      <div class="dialog-body" onInput={clearErrorOnEdit}>
        <Fields options={options} form={form} error={error} />
      </div>
      {generalError && <ErrorMessage error={generalError} />}
      <PermissionSummary form={form} />
      <div class="dialog-actions">
        <button type="button" class="button" onClick={closeDialog}>
          {commonMessages.cancel}
        </button>
        <button type="submit" class="button primary" aria-busy={isStarting.value} aria-disabled={isStarting.value}>
          {messages.start}
          <span class="key-hint" aria-hidden="true">
            Ctrl ↵
          </span>
        </button>
      </div>
    </Form>
  );
}
