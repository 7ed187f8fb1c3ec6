import type { QuestionOption, Request } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { HostBadge } from "../hosts/badges";
import { Elapsed } from "../sessions/Elapsed";
import { formatQuestion, Question } from "../sessions/Question";
import { formatRepositoryAndAgent, type WaitingSession } from "../sessions/store";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";
import { Markdown } from "../ui/Markdown";
import { openTerminal } from "../view/panel";
import { Answers } from "./Answers";

const messages = defineMessages({
  en: { answered: "Answered", subagent: (type: string) => `Asked by the sub-agent ${type}` },
  ja: { answered: "回答済み", subagent: (type) => `サブエージェント ${type} からの要求` },
});

interface Props {
  session: WaitingSession;
  answered: boolean;
  /**
   * Changes when this card or one above it changes, which can move the answer buttons. They then briefly ignore clicks,
   * so that a click does not answer the wrong request.
   */
  layoutKey: string;
}

export function RequestCard({ session, answered, layoutKey }: Props) {
  const { id, name, request } = session;

  // A command is shown in full in the body, so the heading omits its truncated copy.
  const headingRequest = request.kind === "command" && request.body ? { ...request, subject: "" } : request;
  const { body, choiceDescriptions } = getRequestContent(request);
  return (
    <article
      class="request"
      tabIndex={-1}
      aria-label={`${name}: ${formatQuestion(request)}`}
      data-request-session={answered ? undefined : id}
    >
      <div class="request-source">
        <button type="button" class="request-name" onClick={() => openTerminal(id)}>
          {name}
        </button>
        <HostBadge host={session.host} />
        <span class="grow muted">{formatRepositoryAndAgent(session)}</span>
        {answered ? <span class="muted">{messages.answered}</span> : <Elapsed since={session.since} showSeconds />}
      </div>
      <h3>
        <Question request={headingRequest} />
      </h3>
      {request.subagent && <p class="muted">{messages.subagent(request.subagent)}</p>}
      {request.note && <p class="muted">{request.note}</p>}
      {body && <RequestBody kind={request.kind} body={escapeControlCharacters(body)} />}
      <Answers id={id} request={request} layoutKey={layoutKey} choiceDescriptions={choiceDescriptions} />
    </article>
  );
}

/** Returns the text to show below the heading, and the description of each choice. Neither repeats the heading. */
function getRequestContent({ kind, subject, body, questions, choices }: Request): {
  body: string;
  choiceDescriptions?: string[];
} {
  const [firstQuestion] = questions;
  if (!firstQuestion) return { body: kind === "question" && body.trim() === subject ? "" : body };
  const hasButtons = choices.length > 0;
  const lines = questions.flatMap(({ text, options }) => (hasButtons ? [text] : [text, ...options.map(formatOption)]));
  if (firstQuestion.text.trim() === subject) lines.shift();
  const choiceDescriptions = firstQuestion.options.map(({ description }) => escapeControlCharacters(description ?? ""));
  return { body: lines.join("\n"), choiceDescriptions };
}

const formatOption = ({ label, description }: QuestionOption) => (description ? `${label}: ${description}` : label);

const DIFF_CLASS_BY_LINE_PREFIX: Record<string, string> = { "+": "added", "-": "removed", "@": "muted", "*": "muted" };

/** The body is never truncated or scrollable, so the buttons follow the full text that they approve. */
function RequestBody({ kind, body }: Pick<Request, "kind" | "body">) {
  if (kind === "command" || kind === "tool") return <pre class="request-body">{body}</pre>;
  if (kind === "plan") {
    return (
      <p class="request-body prose">
        <Markdown text={body} />
      </p>
    );
  }
  if (kind !== "edit") return <p class="request-body">{body}</p>;
  // One element per run of lines of the same kind keeps the DOM of a long diff small.
  const runs: { className: string | undefined; text: string }[] = [];
  for (const line of body.split(/(?<=\n)/)) {
    const lineClass = DIFF_CLASS_BY_LINE_PREFIX[line.charAt(0)];
    const lastRun = runs.at(-1);
    if (lastRun && lastRun.className === lineClass) lastRun.text += line;
    else runs.push({ className: lineClass, text: line });
  }
  return (
    <pre class="request-body diff">
      {runs.map((run, index) => (
        <span key={index} class={run.className}>
          {run.text}
        </span>
      ))}
    </pre>
  );
}
