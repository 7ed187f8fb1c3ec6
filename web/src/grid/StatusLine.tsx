import { ChevronRight, Clock, CornerDownRight, Folder, X } from "lucide-preact";
import { ActivityMetrics, CurrentTool } from "../activity/ActivityMetrics";
import { callApi } from "../api/http";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { Answers } from "../inbox/Answers";
import { openInbox } from "../inbox/Inbox";
import { ResumeButton } from "../resume/Buttons";
import { basename } from "../sessions/messages";
import { OperationProgress } from "../sessions/OperationProgress";
import { formatQuestion, Question } from "../sessions/Question";
import { getRepositoryPath } from "../sessions/store";
import { IconButton } from "../ui/IconButton";
import { Markdown } from "../ui/Markdown";
import { showError } from "../ui/toast";
import { getStatusReason } from "./reason";

const messages = defineMessages({
  en: { queued: "Queued", drop: "Drop the queued prompt", prompt: "Last prompt", reply: "Last reply" },
  ja: { queued: "送信待ち", drop: "送信待ちのプロンプトを取り消す", prompt: "最後のプロンプト", reply: "最後の返答" },
});

/** Always rendered, so that a request appears without resizing or covering the terminal. */
export function StatusLine({ session, layoutKey }: { session: Session; layoutKey: string }) {
  const { id, request, queued_prompt, progress } = session;
  if (progress && !request) {
    return (
      <div class="status-line">
        <OperationProgress sessionId={id} progress={progress} />
      </div>
    );
  }
  return (
    <div class="status-line">
      {request ? (
        <button type="button" class="status-question" title={formatQuestion(request)} onClick={() => openInbox(id)}>
          <Question request={request} />
        </button>
      ) : (
        <SessionSummary session={session} />
      )}
      {queued_prompt !== null && (
        <span class="status-queued" title={queued_prompt}>
          <Clock />
          <span>{messages.queued}</span>
          <IconButton
            icon={X}
            label={messages.drop}
            onClick={() => callApi("DELETE /sessions/{id}/prompt", { id }).catch(showError)}
          />
        </span>
      )}
      {request ? <Answers id={id} request={request} layoutKey={layoutKey} /> : <ActivityMetrics session={session} />}
      {!request && <ResumeButton session={session} />}
    </div>
  );
}

/** The most relevant detail of a session that is not waiting: its tool, status reason, last message or directory. */
export function SessionSummary({ session }: { session: Session }) {
  if (session.state === "running" && session.activity?.tool) return <CurrentTool tool={session.activity.tool} />;
  const reason = getStatusReason(session);
  if (reason) return <StatusReason text={reason} />;
  if (session.state === "done" && session.last_reply) return <MessagePreview kind="reply" text={session.last_reply} />;
  if (session.last_prompt) return <MessagePreview kind="prompt" text={session.last_prompt} />;
  return (
    <span class="status-text" title={session.cwd}>
      <Folder />
      <span>{basename(getRepositoryPath(session))}</span>
    </span>
  );
}

export function StatusReason({ text }: { text: string }) {
  return (
    <span class="status-text reason" title={text}>
      <span>{text}</span>
    </span>
  );
}

export function MessagePreview({ kind, text }: { kind: "prompt" | "reply"; text: string }) {
  const Icon = kind === "prompt" ? ChevronRight : CornerDownRight;
  return (
    <span class={`status-text status-text-${kind}`} title={text}>
      <Icon role="img" aria-label={messages[kind]} />
      <span>
        <Markdown text={text} />
      </span>
    </span>
  );
}
