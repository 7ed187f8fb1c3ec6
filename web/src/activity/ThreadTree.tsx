import { CircleCheck, CirclePlay, CircleStop, CircleX } from "lucide-preact";
import type { ThreadNode, ThreadStatus } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { getNextIndex } from "../ui/listKeys";
import { FlagChip } from "./Flags";
import { threadStatusLabels } from "./messages";
import type { TimelineTarget } from "./timelineTarget";

const messages = defineMessages({
  en: { agents: "Agents", main: "Main agent", calls: (count: number) => `${count} ${count === 1 ? "call" : "calls"}` },
  ja: { agents: "エージェント", main: "メインエージェント", calls: (count) => `呼び出し ${count} 回` },
});

/** For each thread status, its icon and the session state whose colour it uses. */
const STATUS_ICONS = {
  running: [CirclePlay, "running"],
  completed: [CircleCheck, "done"],
  failed: [CircleX, "failed"],
  interrupted: [CircleStop, "stopped"],
} as const;

export function StatusIcon({ status }: { status: ThreadStatus }) {
  const [Icon, state] = STATUS_ICONS[status];
  return (
    <span class={`badge state-${state}`} title={threadStatusLabels[status]}>
      <Icon role="img" aria-label={threadStatusLabels[status]} />
    </span>
  );
}

/** Returns `items` in depth-first order, each with its depth. An item whose parent is not in `items` is a root. */
export function flattenTree<Item>(
  items: Item[],
  getId: (item: Item) => string,
  getParentId: (item: Item) => string | null,
) {
  const ids = new Set<string | null>(items.map(getId));
  const children = Map.groupBy(items, (item) => (ids.has(getParentId(item)) ? getParentId(item) : null));
  const flattenChildren = (parent: string | null, depth: number): [Item, number][] =>
    (children.get(parent) ?? []).flatMap((item) => [
      [item, depth] as [Item, number],
      ...flattenChildren(getId(item), depth + 1),
    ]);
  return flattenChildren(null, 0);
}

export function ThreadSummary({ thread }: { thread: ThreadNode }) {
  return (
    <>
      <StatusIcon status={thread.status} />
      <span class="grow">
        {thread.parent === null ? (
          <>
            {messages.main} <span class="muted">{thread.description}</span>
          </>
        ) : (
          thread.description
        )}
      </span>
      {thread.flags.map((kind) => (
        <FlagChip key={kind} kind={kind} />
      ))}
      <span class="activity-aside">{messages.calls(thread.tool_calls)}</span>
    </>
  );
}

interface Props {
  threads: ThreadNode[];
  selectedThreadId: string | null;
  onNavigate: (target: TimelineTarget) => void;
}

export function ThreadTree({ threads, selectedThreadId, onNavigate }: Props) {
  function onKeyDown(event: KeyboardEvent) {
    const rows = [...(event.currentTarget as HTMLElement).children] as HTMLElement[];
    const nextIndex = getNextIndex(event, rows.indexOf(document.activeElement as HTMLElement), rows.length);
    if (nextIndex !== null) rows[nextIndex]?.focus();
  }

  return (
    <div class="thread-tree" role="tree" aria-label={messages.agents} onKeyDown={onKeyDown}>
      {flattenTree(
        threads,
        ({ id }) => id,
        ({ parent }) => parent,
      ).map(([thread, depth]) => (
        <button
          type="button"
          key={thread.id}
          class="row"
          role="treeitem"
          aria-level={depth + 1}
          aria-selected={thread.id === selectedThreadId}
          tabIndex={thread.id === selectedThreadId ? 0 : -1}
          style={{ "--depth": depth }}
          onClick={() => onNavigate({ thread: thread.id })}
        >
          <ThreadSummary thread={thread} />
        </button>
      ))}
    </div>
  );
}
