import "./changes.css";
import "./lines.css";
import { useSignal } from "@preact/signals";
import { Archive, FileDiff, GitMerge, Info, TriangleAlert } from "lucide-preact";
import { useRef, useState } from "preact/hooks";
import type { ChangedFile, ChangeSummary, Changes, Session } from "../api/types";
import { isTouchDevice, isWideViewport } from "../browser/media";
import { createStoredSignal } from "../browser/storedSignal";
import { openDialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { getNextIndex } from "../ui/listKeys";
import { Progress } from "../ui/Progress";
import { useFetch } from "../ui/requests";
import { formatConflictTitle, LineCounts } from "../work/ChangesBadge";
import { workLabels } from "../work/messages";
import { RemoveDialog } from "../work/RemoveDialog";
import { FileName, FileSection } from "./FileSection";
import { LandBar } from "./LandBar";
import { landMessages } from "./landMessages";
import { messages } from "./messages";
import { CommitRow } from "./PlanDialog";
import { ReviewBar } from "./ReviewBar";

/** The number of files rendered at first, and added by each "Show more". */
const FILE_PAGE_SIZE = 500;

const MAX_NAMED_FILES = 5;

const prefersSplit = createStoredSignal("split", false);

export function ChangesView({ session }: { session: Session }) {
  const { id, work } = session;
  const refetchKey = JSON.stringify({ ...work, conflicts: null });
  const { result: changes, error } = useFetch("GET /sessions/{id}/changes", { id }, refetchKey);
  const [visibleFileCount, setVisibleFileCount] = useState(FILE_PAGE_SIZE);
  const staleDiffCount = useSignal(0);
  if (error) return <ErrorMessage error={error} />;
  if (!changes) return <Progress />;

  const { files, commits } = changes;
  const isSplit = prefersSplit.value && isWideViewport.value;
  const visibleFiles = files.slice(0, visibleFileCount);
  return (
    <div class="changes" data-merging={changes.work.merging}>
      {files.length > 0 && (
        <div class="changes-summary">
          <strong>{messages.files(files.length)}</strong>
          <LineCounts {...changes.work} />
          <span class="grow muted" title={changes.merge_base}>
            {messages.against(changes.base ?? messages.lastCommit)}
          </span>
          <span class="changes-hint">{isTouchDevice.value ? messages.tapToComment : messages.howToComment}</span>
          {isWideViewport.value && <LayoutToggle />}
        </div>
      )}
      <ChangeNotices session={session} work={work ?? changes.work} changes={changes} />
      {/* biome-ignore lint/a11y/noStaticElementInteractions: it only moves the focus among its buttons */}
      <div class="changes-scroll" onKeyDown={moveLineFocus}>
        {changes.work.merged && <MergedNotice session={session} branch={changes.base ?? ""} />}
        {!changes.work.merged && files.length === 0 && (
          <p class="empty-state">
            <FileDiff />
            {messages.none}
          </p>
        )}
        {commits.length > 0 && (
          <details class="changes-list">
            <summary>{messages.commits(changes.work.ahead)}</summary>
            {commits.map((commit) => (
              <CommitRow key={commit.id} commit={commit} class="row" />
            ))}
          </details>
        )}
        {files.length > 1 && <FileList files={visibleFiles} />}
        {visibleFiles.map((file) => (
          <FileSection key={file.key} id={id} file={file} isSplit={isSplit} staleDiffCount={staleDiffCount} />
        ))}
        {files.length > visibleFileCount && (
          <button
            type="button"
            class="button changes-more"
            onClick={() => setVisibleFileCount(visibleFileCount + FILE_PAGE_SIZE)}
          >
            {messages.moreFiles(files.length - visibleFileCount)}
          </button>
        )}
      </div>
      <ReviewBar session={session} />
      {session.worktree && <LandBar session={session} changes={changes} staleDiffCount={staleDiffCount} />}
    </div>
  );
}

function MergedNotice({ session, branch }: { session: Session; branch: string }) {
  return (
    <div class="empty-state changes-merged" role="status">
      <GitMerge />
      <strong>{messages.mergedInto(branch)}</strong>
      <button type="button" class="button" onClick={() => openDialog(<RemoveDialog session={session} />)}>
        {messages.removeSession}
      </button>
    </div>
  );
}

function LayoutToggle() {
  return [false, true].map((isSplit) => (
    <button
      type="button"
      key={isSplit}
      class="filter"
      aria-pressed={prefersSplit.value === isSplit}
      onClick={() => {
        prefersSplit.value = isSplit;
      }}
    >
      {isSplit ? messages.split : messages.unified}
    </button>
  ));
}

function ChangeNotices({ session, work, changes }: { session: Session; work: ChangeSummary; changes: Changes }) {
  const { edited_submodules: submodules, excluded_files: excludedFiles } = changes;
  return (
    <div class="changes-notes" role="status">
      {work.conflicts.map((conflict) => (
        <p key={conflict.sessions.join()} class="conflict">
          <TriangleAlert />
          <span>
            <strong>{formatConflictTitle(conflict, session.id)}</strong> <code>{conflict.files.join(", ")}</code>
          </span>
        </p>
      ))}
      {work.merging && (
        <p>
          <Info />
          {messages.merging}
        </p>
      )}
      {submodules.length > 0 && (
        <p>
          <Info />
          <span>
            {messages.submodules} <code>{submodules.join(", ")}</code>
          </span>
        </p>
      )}
      {excludedFiles.length > 0 && (
        <p>
          <Info />
          <span>
            {messages.excludedFiles} <code>{excludedFiles.slice(0, MAX_NAMED_FILES).join(", ")}</code>{" "}
            {excludedFiles.length > MAX_NAMED_FILES && landMessages.remainder(excludedFiles.length - MAX_NAMED_FILES)}
          </span>
        </p>
      )}
      {work.stashed > 0 && (
        <p>
          <Archive />
          {workLabels.stashed(work.stashed)}
        </p>
      )}
    </div>
  );
}

function FileList({ files }: { files: ChangedFile[] }) {
  const list = useRef<HTMLDetailsElement>(null);
  const [open, setOpen] = useState(false);
  function scrollToFile(key: string) {
    const section = list.current?.parentElement?.querySelector(`[data-key="${key}"]`);
    section?.scrollIntoView();
    section?.querySelector("button")?.focus({ preventScroll: true });
  }
  return (
    <details ref={list} class="changes-list" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{messages.goToFile}</summary>
      {open &&
        files.map((file) => (
          <button type="button" key={file.key} class="row" onClick={() => scrollToFile(file.key)}>
            <FileName file={file} />
          </button>
        ))}
    </details>
  );
}

/** Moves the focus between line numbers on the arrow keys. Tab stops only at the first line of each block. */
function moveLineFocus(event: KeyboardEvent) {
  const focusedElement = event.target as HTMLElement;
  if (!focusedElement.matches(".changes-number")) return;
  const lines = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>(".changes-number")];
  const nextIndex = getNextIndex(event, lines.indexOf(focusedElement), lines.length);
  if (nextIndex !== null) lines[nextIndex]?.focus();
}
