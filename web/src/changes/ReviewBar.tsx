import { X } from "lucide-preact";
import type { Session } from "../api/types";
import { ErrorMessage } from "../ui/ErrorMessage";
import { IconButton } from "../ui/IconButton";
import { useAction } from "../ui/requests";
import { canPromptAgent, deleteComments, getNonEmptyComments, sendComments } from "./comments";
import { messages } from "./messages";

/** Lists every comment, also one whose line has changed since, and sends them as one prompt. */
export function ReviewBar({ session }: { session: Session }) {
  const { busy, error, runAction } = useAction();
  const comments = getNonEmptyComments(session.id);
  if (comments.length === 0) return null;
  const canSend = canPromptAgent(session);
  return (
    <div class="changes-bar changes-review">
      <details>
        <summary>{messages.comments(comments.length)}</summary>
        {comments.map((comment) => (
          <p key={comment.anchor}>
            <code class="muted">
              {comment.path.split("/").at(-1)}:{comment.line}
            </code>
            <span class="grow">{comment.text}</span>
            <IconButton icon={X} label={messages.drop} onClick={() => deleteComments(session.id, [comment])} />
          </p>
        ))}
      </details>
      <button
        type="button"
        class="button primary"
        aria-busy={busy}
        aria-disabled={busy || !canSend}
        title={canSend ? undefined : messages.noAgent}
        onClick={() => canSend && runAction(() => sendComments(session.id))}
      >
        {messages.send}
      </button>
      {error && <ErrorMessage error={error} />}
    </div>
  );
}
