import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Entry, Timeline as Page, SessionId, ThreadNode } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Progress } from "../ui/Progress";
import { useFetch } from "../ui/requests";
import { EntryView } from "./EntryView";
import { ThreadTree } from "./ThreadTree";
import type { TimelineTarget } from "./timelineTarget";

const messages = defineMessages({
  en: {
    entries: "Timeline entries",
    empty: "The timeline begins with the first prompt.",
    earlier: "Show earlier",
    later: "Show later",
    skipped: (count: number) => `Transcript lines skipped as corrupt or unknown: ${count}`,
  },
  ja: {
    entries: "タイムラインの項目",
    empty: "最初のプロンプトからタイムラインが始まります。",
    earlier: "前を表示",
    later: "続きを表示",
    skipped: (count) => `破損または不明のため読み飛ばした行: ${count}`,
  },
});

/** Within this distance of its end, the timeline scrolls to new entries automatically. */
const AUTO_SCROLL_THRESHOLD_PX = 24;

interface Props {
  id: SessionId;
  /** Changes when the session has new activity, which refetches the timeline. Undefined for a removed session. */
  refetchKey?: string;
  target: TimelineTarget;
  onNavigate: (target: TimelineTarget) => void;
}

export function Timeline({ id, refetchKey, target, onNavigate }: Props) {
  const { result, error } = useFetch("GET /sessions/{id}/timeline", { id, query: target }, refetchKey);
  // The thread tree stays mounted while another thread loads, so that it keeps the focus.
  const lastLoadedPage = useRef<Page>(undefined);
  lastLoadedPage.current = result ?? lastLoadedPage.current;
  const { threads = [], thread: loadedThread = null, skipped_lines = 0 } = lastLoadedPage.current ?? {};
  return (
    <>
      {threads.length > 1 && (
        <ThreadTree threads={threads} selectedThreadId={target.thread ?? loadedThread} onNavigate={onNavigate} />
      )}
      {error && <ErrorMessage error={error} />}
      {!result && !error && <Progress />}
      {result?.thread === null && <p class="activity-note">{messages.empty}</p>}
      {result?.thread && (
        <TimelinePages key={`${result.thread}/${target.entry}`} {...{ id, target, onNavigate }} anchorPage={result} />
      )}
      {skipped_lines > 0 && <p class="activity-note activity-skipped">{messages.skipped(skipped_lines)}</p>}
    </>
  );
}

interface PagesProps extends Pick<Props, "id" | "target" | "onNavigate"> {
  /** The page that contains the target. It is refetched whenever `refetchKey` changes. */
  anchorPage: Page;
}

function TimelinePages({ id, anchorPage, target, onNavigate }: PagesProps) {
  const scroller = useRef<HTMLDivElement>(null);
  const content = useRef<HTMLDivElement>(null);
  // The anchor page may have few entries, so the previous page is shown too.
  const [firstPageNumber, setFirstPageNumber] = useState(Math.max(0, anchorPage.page - 1));
  const [laterPageCount, setLaterPageCount] = useState(1);
  const lastPageNumber = Math.min(anchorPage.page + laterPageCount, anchorPage.pages - 1);
  const isAutoScrolling = useRef(target.entry === undefined);

  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      if (isAutoScrolling.current) scroller.current?.scrollTo(0, scroller.current.scrollHeight);
    });
    for (const element of [content.current, scroller.current]) observer.observe(element as HTMLElement);
    return () => observer.disconnect();
  }, []);

  useLayoutEffect(() => {
    const targetElement = content.current?.querySelector<HTMLElement>('[aria-current="true"]');
    targetElement?.scrollIntoView({ block: "center" });
  }, [target]);

  function onScroll() {
    const { scrollTop, scrollHeight, clientHeight } = scroller.current as HTMLElement;
    isAutoScrolling.current =
      target.entry === undefined && scrollHeight - scrollTop - clientHeight < AUTO_SCROLL_THRESHOLD_PX;
  }

  function stopAutoScroll() {
    isAutoScrolling.current = false;
  }

  const pageNumbers = Array.from(
    { length: lastPageNumber - firstPageNumber + 1 },
    (_, index) => firstPageNumber + index,
  );
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: the arrow keys scroll it
    <section ref={scroller} class="activity-scroll" aria-label={messages.entries} tabIndex={0} onScroll={onScroll}>
      <div ref={content} class="entries" onClickCapture={stopAutoScroll}>
        {firstPageNumber > 0 && (
          <button type="button" class="button muted" onClick={() => setFirstPageNumber(firstPageNumber - 1)}>
            {messages.earlier}
          </button>
        )}
        {pageNumbers.map((page) => (
          <PageEntries key={page} {...{ id, page, anchorPage, target, onNavigate }} />
        ))}
        {lastPageNumber < anchorPage.pages - 1 && (
          <button type="button" class="button muted" onClick={() => setLaterPageCount(laterPageCount + 1)}>
            {messages.later}
          </button>
        )}
      </div>
    </section>
  );
}

function PageEntries({ id, page, anchorPage, target, onNavigate }: PagesProps & { page: number }) {
  const isAnchor = page === anchorPage.page;
  const request = isAnchor ? null : { id, query: { thread: anchorPage.thread ?? undefined, page } };
  // Only the last page gains entries, so only it is refetched each time that `anchorPage` is.
  const refetchKey = page === anchorPage.pages - 1 && anchorPage;
  const { result, error } = useFetch("GET /sessions/{id}/timeline", request, refetchKey);
  const entries = useRef<Entry[]>([]);
  entries.current = (isAnchor ? anchorPage : result)?.entries ?? entries.current;
  const targetEntry = isAnchor ? entries.current.findLast((entry) => entry.id <= (target.entry ?? -1)) : undefined;
  // `thread.call` is the id of the tool call that started the sub-agent.
  const findSubagent = ({ call: toolCall }: Entry) =>
    anchorPage.threads.find((thread: ThreadNode) => toolCall && thread.call === toolCall.id);
  if (error) return <ErrorMessage error={error} />;
  return entries.current.map((entry) => (
    <EntryView
      key={entry.id}
      entry={entry}
      isTarget={entry === targetEntry}
      subagent={findSubagent(entry)}
      onNavigate={onNavigate}
    />
  ));
}
