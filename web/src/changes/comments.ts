// Review comments, persisted in this browser until they are sent or deleted.

import { callApi } from "../api/http";
import type { ChangedFile, Session, SessionId, Side } from "../api/types";
import { createStoredSignal } from "../browser/storedSignal";
import type { Line } from "./lines";
import { messages } from "./messages";

const MAX_QUOTE_CHARACTERS = 300;

export interface Comment {
  /** Identifies the line. Includes its text, so that the comment is never shown under a different line. */
  anchor: string;
  path: string;
  side: Side;
  line: number;
  /** The line's text, truncated to `MAX_QUOTE_CHARACTERS`. */
  quote: string;
  text: string;
}

const commentsBySession = createStoredSignal<Record<SessionId, Comment[]>>("comments", {});

export const getComments = (id: SessionId) => commentsBySession.value[id] ?? [];

export function createEmptyComment(file: ChangedFile, line: Line): Comment {
  const [side, lineNumber] = line.new === undefined ? (["old", line.old ?? 0] as const) : (["new", line.new] as const);
  const quote = line.text.slice(0, MAX_QUOTE_CHARACTERS);
  return {
    anchor: [file.key, side, lineNumber, quote].join(" "),
    path: file.path,
    side,
    line: lineNumber,
    quote,
    text: "",
  };
}

function storeComments(id: SessionId, comments: Comment[]) {
  const { [id]: _, ...others } = commentsBySession.value;
  commentsBySession.value = comments.length > 0 ? { ...others, [id]: comments } : others;
}

export function saveComment(id: SessionId, comment: Comment) {
  const comments = getComments(id);
  const index = comments.findIndex(({ anchor }) => anchor === comment.anchor);
  storeComments(id, index < 0 ? [...comments, comment] : comments.with(index, comment));
}

export function deleteComments(id: SessionId, deleted: Comment[]) {
  storeComments(
    id,
    getComments(id).filter((comment) => !deleted.includes(comment)),
  );
}

export const getNonEmptyComments = (id: SessionId) => getComments(id).filter(({ text }) => text.trim());

/** Whether the session is a live or suspended agent. Excludes shells, which would run a prompt as a command. */
export const canPromptAgent = ({ live, cause, capabilities }: Session) =>
  (live || cause === "asleep") && capabilities.accepts_prompts;

const promptAgent = (id: SessionId, text: string) =>
  callApi("POST /sessions/{id}/prompt", { id, body: { text, when_ready: true } });

export async function sendComments(id: SessionId) {
  const sortedComments = getNonEmptyComments(id).toSorted((a, b) => a.path.localeCompare(b.path) || a.line - b.line);
  const parts = sortedComments.map(({ path, side, line, quote, text }) => {
    const fileLocation = `${path}:${line}${side === "old" ? " (a removed line)" : ""}`;
    return `${fileLocation}\n> ${quote.trim()}\n\n${text.trim()}`;
  });
  await promptAgent(id, [messages.review, ...parts].join("\n\n"));
  deleteComments(id, sortedComments);
}
