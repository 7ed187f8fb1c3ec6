import {
  Check,
  ChevronRight,
  CircleAlert,
  CircleDashed,
  CircleStop,
  CornerDownRight,
  FoldVertical,
  Reply,
  X,
} from "lucide-preact";
import { useState } from "preact/hooks";
import type { Entry, ThreadNode, ToolCall } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { Markdown } from "../ui/Markdown";
import { formatDuration, formatTime } from "./messages";
import { ThreadSummary } from "./ThreadTree";
import type { TimelineTarget } from "./timelineTarget";

const messages = defineMessages({
  en: {
    prompt: "Prompt",
    reply: "Reply",
    call: "No result yet",
    report: "Report",
    error: "Error",
    interrupted: "Interrupted",
    compacted: "Context compacted",
    failed: "Failed",
    succeeded: "Succeeded",
    exit: (code: number) => `exit ${code}`,
    input: "Input",
    output: "Output",
  },
  ja: {
    prompt: "プロンプト",
    reply: "返答",
    call: "結果はまだありません",
    report: "報告",
    error: "エラー",
    interrupted: "中断されました",
    compacted: "コンテキストを圧縮しました",
    failed: "失敗",
    succeeded: "成功",
    exit: (code) => `終了コード ${code}`,
    input: "入力",
    output: "出力",
  },
});

const ICONS = {
  prompt: ChevronRight,
  reply: CornerDownRight,
  call: CircleDashed,
  report: Reply,
  error: CircleAlert,
  interrupted: CircleStop,
  compacted: FoldVertical,
};

interface Props {
  entry: Entry;
  /** Whether this entry is the target of a flag or a search result. */
  isTarget: boolean;
  subagent: ThreadNode | undefined;
  onNavigate: (target: TimelineTarget) => void;
}

export function EntryView({ entry: { kind, at, text, call }, isTarget, subagent, onNavigate }: Props) {
  const Icon = ICONS[kind];
  return (
    <article class={`entry entry-${kind}`} aria-current={isTarget}>
      {call ? (
        <ToolCallView call={call} input={text} at={at} initiallyOpen={isTarget} />
      ) : (
        <div class="entry-line">
          <Icon role="img" aria-label={messages[kind]} />
          <p class="prose">
            <Markdown text={text || messages[kind]} />
          </p>
          <time class="activity-aside">{formatTime(at)}</time>
        </div>
      )}
      {subagent && (
        <button type="button" class="row entry-subagent" onClick={() => onNavigate({ thread: subagent.id })}>
          <ThreadSummary thread={subagent} />
        </button>
      )}
    </article>
  );
}

export function OutcomeIcon({ failed, ended }: { failed: boolean; ended: boolean }) {
  if (failed) return <X class="outcome-failed" role="img" aria-label={messages.failed} />;
  return ended ? (
    <Check role="img" aria-label={messages.succeeded} />
  ) : (
    <CircleDashed role="img" aria-label={messages.call} />
  );
}

export function ExitCode({ code }: { code: number | null }) {
  return code === null ? null : (
    <span class={`activity-aside ${code ? "outcome-failed" : ""}`}>{messages.exit(code)}</span>
  );
}

/** Formats a JSON object as one field per line, with strings unescaped. Returns other `input` unchanged. */
function formatToolInput(input: string): string {
  try {
    const fields = Object.entries(JSON.parse(input));
    return fields
      .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
      .join("\n");
  } catch {
    return input;
  }
}

function ToolCallView({
  call,
  input,
  at,
  initiallyOpen,
}: {
  call: ToolCall;
  input: string;
  at: number;
  initiallyOpen: boolean;
}) {
  const [open, setOpen] = useState(initiallyOpen);
  const { tool, subject, failed, exit_code, duration_ms, output } = call;
  return (
    <details open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="entry-line" title={formatTime(at)}>
        <OutcomeIcon failed={failed} ended={duration_ms !== null} />
        <span class="grow">
          <span class="muted">{tool}</span> <code>{subject}</code>
        </span>
        <ExitCode code={exit_code || null} />
        {duration_ms !== null && <span class="activity-aside">{formatDuration(duration_ms)}</span>}
      </summary>
      {open && (
        <dl class="entry-detail">
          <dt>{messages.input}</dt>
          <dd>
            <pre>{formatToolInput(input)}</pre>
          </dd>
          {output && (
            <>
              <dt>{messages.output}</dt>
              <dd>
                <pre>{output}</pre>
              </dd>
            </>
          )}
        </dl>
      )}
    </details>
  );
}
