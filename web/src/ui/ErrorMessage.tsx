import { CircleAlert } from "lucide-preact";
import { describeError } from "../api/errors";
import type { ApiCallError } from "../api/http";
import { InlineCodeText } from "./InlineCodeText";

export function ErrorText({ error }: { error: ApiCallError }) {
  return <InlineCodeText text={describeError(error)} />;
}

interface ErrorMessageProps {
  error: ApiCallError;
  id?: string;
  formatText?: (text: string) => string;
}

/** Separates a failed command's output from `error` if it has several lines. */
function splitOutput(error: ApiCallError): { summary: ApiCallError; output?: string } {
  if (error.code === "unreachable" || error.details?.kind !== "command_failed") return { summary: error };
  const { output } = error.details;
  if (!output.includes("\n")) return { summary: error };
  const message = error.message.replace(`: ${output}`, "");
  return { summary: { ...error, message, details: { ...error.details, output: "" } }, output };
}

/** An inline error message. */
export function ErrorMessage({ error, id, formatText = (text) => text }: ErrorMessageProps) {
  const { summary, output } = splitOutput(error);
  return (
    <p class="error-message" role="alert" id={id}>
      <CircleAlert />
      <span class="prose">
        <InlineCodeText text={formatText(describeError(summary))} />
        {output && (
          <span class="operation-output">
            <code>{output}</code>
          </span>
        )}
      </span>
    </p>
  );
}
