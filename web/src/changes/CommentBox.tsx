import { X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import type { SessionId } from "../api/types";
import { isImeEvent } from "../browser/ime";
import { IconButton } from "../ui/IconButton";
import { deleteComments, getComments, saveComment } from "./comments";
import { messages } from "./messages";

/** The editor of one line's comment. Saves on each input, and deletes an empty comment on blur. */
export function CommentBox({ id, anchor }: { id: SessionId; anchor: string }) {
  const textarea = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (textarea.current?.value === "") textarea.current.focus();
  }, []);
  const comment = getComments(id).find((existing) => existing.anchor === anchor);
  // `ReviewBar` appears with the first character, and would cover an editor at the bottom of the viewport.
  useEffect(() => {
    if (textarea.current === document.activeElement) textarea.current?.form?.scrollIntoView({ block: "nearest" });
  }, [!comment?.text.trim()]);
  if (!comment) return null;

  const focusLine = () => document.querySelector<HTMLElement>(`[data-anchor="${CSS.escape(anchor)}"]`)?.focus();
  function onKeyDown(event: KeyboardEvent) {
    const isFinishKey = event.key === "Escape" || (event.key === "Enter" && (event.ctrlKey || event.metaKey));
    if (isFinishKey && !isImeEvent(event)) focusLine();
  }

  return (
    <form class="changes-comment">
      <textarea
        ref={textarea}
        aria-label={messages.comment}
        placeholder={messages.commentHint}
        value={comment.text}
        onInput={(event) => saveComment(id, { ...comment, text: event.currentTarget.value })}
        onKeyDown={onKeyDown}
        onBlur={() => comment.text.trim() || deleteComments(id, [comment])}
      />
      <IconButton
        icon={X}
        label={messages.drop}
        onClick={() => {
          focusLine();
          deleteComments(id, [comment]);
        }}
      />
    </form>
  );
}
