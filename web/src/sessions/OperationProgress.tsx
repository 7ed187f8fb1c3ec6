import { callApi } from "../api/http";
import type { Progress } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { commonMessages } from "../ui/messages";
import { showError } from "../ui/toast";
import { Elapsed } from "./Elapsed";

const messages = defineMessages({
  en: { output: "Output", cancel: (description: string) => `Cancel ${description}` },
  ja: { output: "出力", cancel: (description) => `${description} を中止` },
});

interface Props {
  sessionId: string;
  progress: Progress;
  /** Shows the end of the output below the command, instead of only its last line beside it. */
  expanded?: boolean;
}

/** The external command that a session's operation is waiting for, with a button that cancels it. */
export function OperationProgress({ sessionId, progress, expanded = false }: Props) {
  const { description, started, output } = progress;
  const cancelOperation = () => callApi("POST /sessions/{id}/cancel", { id: sessionId }).catch(showError);
  return (
    <div class="operation-progress">
      <span class="progress" lang="en">
        {description}
      </span>
      <Elapsed since={started} showSeconds />
      <span class="operation-last-line" title={output}>
        {!expanded && output.split("\n").at(-1)}
      </span>
      <button type="button" class="button" aria-label={messages.cancel(description)} onClick={cancelOperation}>
        {commonMessages.cancel}
      </button>
      {expanded && output && (
        <div class="operation-output" role="log" aria-label={messages.output} aria-live="off">
          <pre>{output}</pre>
        </div>
      )}
    </div>
  );
}
