// A session's activity in its tile's status line.

import { Network, Wrench } from "lucide-preact";
import type { Activity, RunningTool, Session } from "../api/types";
import { defineMessages, formatDateTime } from "../browser/i18n";
import {
  activityLabels,
  formatCompactNumber,
  formatDollars,
  formatDuration,
  formatNumber,
  formatPercent,
} from "./messages";
import { openActivity } from "./open";

const messages = defineMessages({
  en: {
    tool: "Current tool",
    subagents: "Running sub-agents",
    context: "Context",
    input: "Input tokens",
    output: "Output tokens",
    calls: "Tool calls",
    cost: "Cost",
    limit: (window: string) => `Usage limit ${window}`,
    resets: (when: string) => `Resets ${when}`,
    tokens: (count: string) => `${count} tokens`,
  },
  ja: {
    tool: "実行中のツール",
    subagents: "実行中のサブエージェント",
    context: "コンテキスト",
    input: "入力トークン",
    output: "出力トークン",
    calls: "ツール呼び出し",
    cost: "コスト",
    limit: (window) => `利用上限 ${window}`,
    resets: (when) => `${when} にリセット`,
    tokens: (count) => `${count} トークン`,
  },
});

interface Metric {
  label: string;
  value: string;
  detail?: string;
  /** The filled fraction of the gauge, from 0 to 1. */
  fill?: number;
}

function getContextMetric({ context_tokens, context_window }: Activity): Metric {
  const label = messages.context;
  if (!context_window) return { label, value: formatCompactNumber(context_tokens) };
  const fill = Math.min(1, context_tokens / context_window);
  return {
    label,
    value: formatPercent(fill),
    fill,
    detail: `${formatCompactNumber(context_tokens)} / ${formatCompactNumber(context_window)}`,
  };
}

export function getMetrics(activity: Activity): Metric[] {
  const { input_tokens, output_tokens, tool_calls, cost_usd, limits } = activity;
  return [
    getContextMetric(activity),
    { label: messages.input, value: formatCompactNumber(input_tokens) },
    { label: messages.output, value: formatCompactNumber(output_tokens) },
    { label: messages.calls, value: formatNumber(tool_calls) },
    ...(cost_usd === null ? [] : [{ label: messages.cost, value: formatDollars(cost_usd) }]),
    ...limits.map(({ used_percent, window_minutes, resets_at }) => ({
      label: messages.limit(window_minutes ? formatDuration(window_minutes * 60_000) : "").trim(),
      value: formatPercent(used_percent / 100),
      fill: used_percent / 100,
      detail: resets_at ? messages.resets(formatDateTime(resets_at)) : undefined,
    })),
  ];
}

export function Gauge({ fill }: { fill: number | undefined }) {
  return fill === undefined ? null : <span class="gauge" style={{ "--fill": `${fill * 100}%` }} />;
}

export function CurrentTool({ tool }: { tool: RunningTool }) {
  return (
    <span class="status-text" title={`${tool.name} ${tool.subject}`}>
      <Wrench role="img" aria-label={messages.tool} />
      <span>
        {tool.name} <code>{tool.subject}</code>
      </span>
    </span>
  );
}

export function ActivityMetrics({ session: { id, activity } }: { session: Session }) {
  if (!activity) return null;
  const { running_subagents, input_tokens, output_tokens, cost_usd } = activity;
  const contextMetric = getContextMetric(activity);
  const updateTooltip = ({ currentTarget }: { currentTarget: HTMLElement }) => {
    const formatMetric = ({ label, value, detail }: Metric) => `${label}: ${value}${detail ? ` (${detail})` : ""}`;
    currentTarget.title = [activityLabels.activity, ...getMetrics(activity).map(formatMetric)].join("\n");
  };
  return (
    <button type="button" class="activity-metrics" onPointerEnter={updateTooltip} onClick={() => openActivity(id)}>
      {running_subagents > 0 && (
        <span class="activity-metrics-subagents">
          <Network role="img" aria-label={messages.subagents} />
          {running_subagents}
        </span>
      )}
      {cost_usd !== null && <span class="activity-metrics-optional">{formatDollars(cost_usd)}</span>}
      <span class="activity-metrics-optional">
        {messages.tokens(formatCompactNumber(input_tokens + output_tokens))}
      </span>
      {contextMetric.fill !== undefined && (
        <span>
          <span class="sr-only">{contextMetric.label}</span>
          <Gauge fill={contextMetric.fill} />
          {contextMetric.value}
        </span>
      )}
    </button>
  );
}
