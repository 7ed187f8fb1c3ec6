import { useComputed } from "@preact/signals";
import { Fragment } from "preact";
import { useMemo } from "preact/hooks";
import type { ChangedFile, SessionId, Side } from "../api/types";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";
import { CommentBox } from "./CommentBox";
import { createEmptyComment, getComments, saveComment } from "./comments";
import type { Highlighter, Token } from "./highlight";
import type { Block, Line } from "./lines";
import { messages } from "./messages";

/** Longer lines, as in minified files, are truncated because their layout is slow. */
const MAX_LINE_CHARACTERS = 2000;
const CONFLICT_MARKER = /^(<{7} |>{7} |\|{7} |={7}\s*$)/;

interface Props {
  id: SessionId;
  file: ChangedFile;
  block: Block;
  isSplit: boolean;
  highlight: Highlighter | undefined;
}

/** One block of a file's lines, with the comments on them. */
export function Rows({ id, file, block, isSplit, highlight }: Props) {
  const tokens = useMemo(() => tokenizeBlock(block, highlight), [block, highlight]);
  // Subscribes only to the anchors, so that typing a comment does not re-render the lines.
  const anchors = useComputed(() =>
    getComments(id)
      .map(({ anchor }) => anchor)
      .join("\n"),
  ).value.split("\n");

  function renderLine(line: Line | undefined, sides: Side[], isFirst: boolean) {
    if (!line) return <div class="changes-line absent" />;
    const comment = createEmptyComment(file, line);
    return (
      <div class={`changes-line ${line.kind}${CONFLICT_MARKER.test(line.text) ? " marker" : ""}`}>
        <button
          type="button"
          class="changes-number"
          tabIndex={isFirst ? 0 : -1}
          aria-label={messages.commentOn(comment.line, comment.side === "old")}
          data-anchor={comment.anchor}
          onClick={() => anchors.includes(comment.anchor) || saveComment(id, comment)}
        >
          {sides.map((side) => (
            <span key={side}>{line[side]}</span>
          ))}
        </button>
        <LineCode line={line} tokens={tokens.get(line) ?? []} />
      </div>
    );
  }

  return (
    <div class="changes-block">
      {block.header && <div class="changes-hunk">{block.header}</div>}
      {block.rows.map(([oldLine, newLine], index) => (
        <Fragment key={index}>
          {isSplit ? (
            <div class="changes-pair">
              {renderLine(oldLine, ["old"], index === 0 && !newLine)}
              {renderLine(newLine, ["new"], index === 0)}
            </div>
          ) : (
            renderLine(newLine, ["old", "new"], index === 0)
          )}
          {[...new Set([oldLine, newLine])].map((line) => {
            const anchor = line && createEmptyComment(file, line).anchor;
            return anchor && anchors.includes(anchor) && <CommentBox key={anchor} id={id} anchor={anchor} />;
          })}
        </Fragment>
      ))}
    </div>
  );
}

function tokenizeBlock({ rows }: Block, highlight: Highlighter | undefined): Map<Line, Token[]> {
  const tokens = new Map<Line, Token[]>();
  for (const [sideIndex, side] of (["old", "new"] as const).entries()) {
    const lines = rows.map((row) => row[sideIndex]).filter((line): line is Line => line?.[side] !== undefined);
    const texts = lines.map(({ text }) => text.slice(0, MAX_LINE_CHARACTERS));
    const highlighted = highlight?.(texts) ?? texts.map((text) => [{ text, classes: "" }]);
    for (const [index, line] of lines.entries()) tokens.set(line, highlighted[index] ?? []);
  }
  return tokens;
}

function LineCode({ line, tokens }: { line: Line; tokens: Token[] }) {
  const [start, end] = line.changedRange ?? [0, 0];
  let offset = 0;
  const parts = tokens.map(({ text, classes }, index) => {
    const from = Math.max(start - offset, 0);
    const to = Math.max(end - offset, 0);
    const [before, marked, after] = [text.slice(0, from), text.slice(from, to), text.slice(to)].map(
      escapeControlCharacters,
    );
    offset += text.length;
    return (
      <span key={index} class={classes}>
        {before}
        {marked && <mark>{marked}</mark>}
        {after}
      </span>
    );
  });
  const truncatedCount = line.text.length - MAX_LINE_CHARACTERS;
  return (
    <code>
      {parts}
      {truncatedCount > 0 && <small>{messages.truncated(truncatedCount)}</small>}
      {line.hasNoNewline && <small> {messages.noLineBreak}</small>}
    </code>
  );
}
