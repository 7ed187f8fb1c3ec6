import type { Signal } from "@preact/signals";
import { ChevronDown, ChevronRight, UnfoldVertical } from "lucide-preact";
import { useEffect, useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { ChangedFile, SessionId } from "../api/types";
import { ErrorMessage } from "../ui/ErrorMessage";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";
import { IconButton } from "../ui/IconButton";
import { useFetch } from "../ui/requests";
import { LineCounts } from "../work/ChangesBadge";
import type { Highlighter } from "./highlight";
import { IMAGE_TYPES, Images } from "./Images";
import { LazyRender, ROW_HEIGHT_PX } from "./LazyRender";
import { buildBlocks } from "./lines";
import { messages } from "./messages";
import { Rows } from "./Rows";

/** The estimated number of rows for a file's hunk headers and context lines. */
const ESTIMATED_CONTEXT_ROWS = 4;

const estimateHeight = ({ added, removed }: ChangedFile) => (added + removed + ESTIMATED_CONTEXT_ROWS) * ROW_HEIGHT_PX;
const getExtension = (path: string) => path.split(/[./]/).at(-1)?.toLowerCase() ?? "";

export function FileName({ file: { path, old_path, status, ...counts } }: { file: ChangedFile }) {
  const name = escapeControlCharacters(old_path ? `${old_path} → ${path}` : path);
  return (
    <>
      <span class="changes-path" title={name}>
        <bdi>{name}</bdi>
      </span>
      <span class="grow muted">{status !== "modified" && messages.status[status]}</span>
      {counts.uncommitted && (
        <span class="changes-uncommitted" title={messages.uncommitted}>
          {messages.uncommitted}
        </span>
      )}
      {counts.added + counts.removed > 0 && <LineCounts {...counts} />}
    </>
  );
}

interface Props {
  id: SessionId;
  file: ChangedFile;
  isSplit: boolean;
  /** How many files show a diff of earlier content while the current one loads. */
  staleDiffCount: Signal<number>;
}

export function FileSection({ id, file, isSplit, staleDiffCount }: Props) {
  const [open, setOpen] = useState(true);
  const [hasFullContext, setFullContext] = useState(false);
  const hasOneSide = file.status === "added" || file.status === "deleted";
  const imageType = IMAGE_TYPES.get(getExtension(file.path));
  function renderBody() {
    if (file.content === "text")
      return (
        <DiffLines
          id={id}
          file={file}
          isSplit={isSplit && !hasOneSide}
          hasFullContext={hasFullContext}
          staleDiffCount={staleDiffCount}
        />
      );
    if (file.content === "binary" && imageType) return <Images id={id} file={file} type={imageType} />;
    return <p class="changes-note">{messages[file.content]}</p>;
  }
  return (
    <section class="changes-file" aria-label={file.path} data-key={file.key}>
      <header>
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          <FileName file={file} />
        </button>
        {file.content === "text" && !hasOneSide && (
          <IconButton
            icon={UnfoldVertical}
            label={messages.fullContext}
            aria-pressed={hasFullContext}
            onClick={() => setFullContext(!hasFullContext)}
          />
        )}
      </header>
      {open && <LazyRender height={estimateHeight(file)}>{renderBody}</LazyRender>}
    </section>
  );
}

function DiffLines({ id, file, isSplit, hasFullContext, staleDiffCount }: Props & { hasFullContext: boolean }) {
  const query = { key: file.key, whole: hasFullContext };
  const response = useFetch("GET /sessions/{id}/changes/diff", { id, query }, file.revision);
  const { error } = response;
  // The previous diff stays rendered while the full context loads, which preserves the scroll position.
  const lastLoadedResponse = useRef(response);
  if (response.result) lastLoadedResponse.current = response;
  const diff = lastLoadedResponse.current.result;
  const isStale = !error && diff !== undefined && lastLoadedResponse.current.refetchKey !== file.revision;
  useLayoutEffect(() => {
    if (!isStale) return;
    staleDiffCount.value++;
    return () => {
      staleDiffCount.value--;
    };
  }, [isStale, staleDiffCount]);
  const blocks = useMemo(() => diff && buildBlocks(diff.hunks, isSplit), [diff, isSplit]);
  const [highlight, setHighlight] = useState<Highlighter>();
  useEffect(() => {
    // If the highlighter fails to load, the lines are rendered as plain text.
    import("./highlight")
      .then(({ loadHighlighter }) => loadHighlighter(getExtension(file.path)))
      .then((highlighter) => setHighlight(() => highlighter), console.warn);
  }, [file.path]);

  if (error) return <ErrorMessage error={error} />;
  if (!blocks) return <div style={{ height: `${estimateHeight(file)}px` }} />;
  const note = diff?.mode ? `${messages.mode} ${diff.mode}` : blocks.length === 0 && messages.noLines;
  return (
    <div class="changes-lines">
      {note && <p class="changes-note">{note}</p>}
      {blocks.map((block, index) => (
        <LazyRender key={index} height={block.rows.length * ROW_HEIGHT_PX}>
          {() => <Rows id={id} file={file} block={block} isSplit={isSplit} highlight={highlight} />}
        </LazyRender>
      ))}
    </div>
  );
}
