import { ArrowUp, Keyboard, Paperclip, X } from "lucide-preact";
import { useRef } from "preact/hooks";
import { callApi } from "../api/http";
import type { Session, SessionId } from "../api/types";
import { createStoredSignal } from "../browser/storedSignal";
import { messages as promptMessages, RETRYABLE_ERROR_CODES } from "../prompt/PromptBox";
import { panes } from "../terminal/commands";
import { uploadFile } from "../terminal/uploads";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Form } from "../ui/Form";
import { IconButton } from "../ui/IconButton";
import { Progress } from "../ui/Progress";
import { useAction } from "../ui/requests";
import { messages } from "./messages";

interface Draft {
  text: string;
  /** Uploaded files. Their paths are appended to `text` when the prompt is sent. */
  files: { name: string; path: string }[];
}

/** Persisted, because a mobile browser may discard the page as soon as it is in the background. */
const drafts = createStoredSignal<Record<SessionId, Draft>>("phoneDrafts", {});

const getDraft = (id: SessionId): Draft => drafts.value[id] ?? { text: "", files: [] };

function updateDraft(id: SessionId, change: Partial<Draft>) {
  const draft = { ...getDraft(id), ...change };
  const { [id]: _, ...otherDrafts } = drafts.value;
  drafts.value = draft.text || draft.files.length > 0 ? { ...otherDrafts, [id]: draft } : otherDrafts;
}

/** The prompt input of one session. Enter inserts a newline, as in other mobile message inputs. */
export function Composer({ session: { id, capabilities } }: { session: Session }) {
  const { busy, error, runAction } = useAction();
  const uploadAction = useAction();
  const fileInput = useRef<HTMLInputElement>(null);
  const { text, files } = getDraft(id);
  const promptText = [text, ...files.map(({ path }) => path)].filter(Boolean).join(" ");
  const canSend = !busy && !uploadAction.busy && promptText.trim() !== "";
  const isShell = !capabilities.accepts_prompts;
  const label = isShell ? messages.command : promptMessages.text;

  function sendPrompt(when_ready: boolean) {
    if (!canSend) return;
    runAction(async () => {
      await callApi("POST /sessions/{id}/prompt", { id, body: { text: promptText, when_ready } });
      const currentDraft = getDraft(id);
      updateDraft(id, {
        text: currentDraft.text === text ? "" : currentDraft.text,
        files: currentDraft.files.filter((file) => !files.includes(file)),
      });
    });
  }

  /**
   * Uploads the selected files and adds them to the draft. Paths pasted into the terminal would block prompt delivery.
   */
  function attachFiles(input: HTMLInputElement) {
    const selectedFiles = [...(input.files ?? [])];
    input.value = "";
    uploadAction.runAction(async () => {
      for (const file of selectedFiles) {
        const path = await uploadFile(id, file);
        updateDraft(id, { files: [...getDraft(id).files, { name: file.name, path }] });
      }
    });
  }

  return (
    <Form class="phone-composer" onSubmit={() => sendPrompt(false)}>
      {uploadAction.error && (
        <div class="phone-error">
          <ErrorMessage error={uploadAction.error} />
        </div>
      )}
      {error && promptText && (
        <div class="phone-error">
          <ErrorMessage error={error} />
          {RETRYABLE_ERROR_CODES.includes(error.code) && (
            <button type="button" class="button" onClick={() => sendPrompt(true)}>
              {promptMessages.whenReady}
            </button>
          )}
        </div>
      )}
      {(files.length > 0 || uploadAction.busy) && (
        <div class="phone-files">
          {files.map((file) => (
            <button
              type="button"
              key={file.path}
              class="chip"
              aria-label={messages.detach(file.name)}
              onClick={() => updateDraft(id, { files: files.filter((other) => other !== file) })}
            >
              <span class="grow">{file.name}</span>
              <X />
            </button>
          ))}
          {uploadAction.busy && <Progress text={messages.uploading} />}
        </div>
      )}
      <IconButton icon={Keyboard} label={messages.type} onClick={() => panes.get(id)?.startTyping()} />
      <IconButton
        icon={Paperclip}
        label={messages.attach}
        disabled={uploadAction.busy}
        onClick={() => fileInput.current?.click()}
      />
      <input ref={fileInput} type="file" multiple hidden onChange={(event) => attachFiles(event.currentTarget)} />
      <textarea
        rows={1}
        aria-label={label}
        placeholder={label}
        autocapitalize={isShell ? "off" : "sentences"}
        spellcheck={!isShell}
        value={text}
        onInput={(event) => updateDraft(id, { text: event.currentTarget.value })}
      />
      <button
        type="submit"
        class="button primary"
        aria-label={promptMessages.send}
        aria-disabled={!canSend}
        onMouseDown={(event) => event.preventDefault()}
      >
        <ArrowUp />
      </button>
    </Form>
  );
}
