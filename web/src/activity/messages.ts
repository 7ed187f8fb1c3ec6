import type { Flag, FlagKind, JobStatus, ThreadStatus } from "../api/types";
import { createLazyFormatter, defineMessages, language } from "../browser/i18n";

/** The key that opens the Activity panel after the leader key. */
export const ACTIVITY_PANEL_KEY = "a";

export const activityLabels = defineMessages({
  en: { activity: "Activity", report: "Delegation report", diagnostics: "Save diagnostics", flags: "Flags" },
  ja: { activity: "アクティビティ", report: "委任レポート", diagnostics: "診断情報を保存", flags: "フラグ" },
});

export const formatRemovedSessionName = defineMessages({
  en: (name: string) => `${name} (removed)`,
  ja: (name) => `${name}（削除済み）`,
});

export const flagLabels = defineMessages<Record<FlagKind, string>>({
  en: {
    loop: "Loop",
    stalled: "Stalled",
    unverified: "Unverified",
    not_delegated: "Not delegated",
    context: "Context",
  },
  ja: { loop: "ループ", stalled: "停滞", unverified: "未検証", not_delegated: "未委任", context: "コンテキスト" },
});

export const threadStatusLabels = defineMessages<Record<ThreadStatus, string>>({
  en: { running: "Running", completed: "Completed", failed: "Failed", interrupted: "Interrupted" },
  ja: { running: "実行中", completed: "完了", failed: "失敗", interrupted: "中断" },
});

export const jobStatusLabels = defineMessages<Record<JobStatus, string>>({
  en: { running: "Running", success: "Success", partial: "Partial", failed: "Failed" },
  ja: { running: "実行中", success: "成功", partial: "一部のみ", failed: "失敗" },
});

const flagDescriptions = defineMessages<Record<FlagKind, (count: number) => string>>({
  en: {
    loop: (count) => `Failed ${count} times with nothing changed in between`,
    stalled: () => "No progress, and no active process",
    unverified: () => "Ended as completed, but this failed",
    not_delegated: () => "Ended without making this call",
    context: (usedPercent) => `The context window is ${usedPercent}% full`,
  },
  ja: {
    loop: (count) => `何も変えないまま ${count}\u00a0回失敗しました`,
    stalled: () => "進捗がなく、動いているプロセスもありません",
    unverified: () => "完了としましたが、次が失敗しています",
    not_delegated: () => "次の呼び出しをせずに終了しました",
    context: (usedPercent) => `コンテキストを ${usedPercent}% 使用しています`,
  },
});

export const describeFlag = ({ kind, count }: Flag) => flagDescriptions[kind](count);

// Initializing `Intl` takes longer than rendering the grid, so the metrics on a tile are formatted without it.
/** Formats 1200 as `1.2K`. From 999,950 it uses `M`, since `K` would round to `1000K`. */
export function formatCompactNumber(count: number): string {
  const [divisor, suffix] = count >= 999_950 ? [1e6, "M"] : count >= 1000 ? [1e3, "K"] : [1, ""];
  return `${Number((count / divisor).toFixed(1))}${suffix}`;
}
export const formatPercent = (ratio: number) => `${Math.round(ratio * 100)}%`;
export const formatDollars = (amount: number) => `$${amount.toFixed(2)}`;

export const formatNumber = createLazyFormatter(() => new Intl.NumberFormat(language));
export const formatTime = createLazyFormatter(
  () => new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" }),
);

const createUnitFormatter = (unit: string) =>
  createLazyFormatter(
    () => new Intl.NumberFormat(language, { style: "unit", unit, unitDisplay: "narrow", maximumFractionDigits: 1 }),
  );
const formatSeconds = createUnitFormatter("second");
const LONGER_UNITS = [
  [86_400_000, createUnitFormatter("day")],
  [3_600_000, createUnitFormatter("hour")],
  [60_000, createUnitFormatter("minute")],
] as const;

export function formatDuration(ms: number): string {
  const [divisor, format] = LONGER_UNITS.find(([divisor]) => ms >= divisor) ?? [1000, formatSeconds];
  return format(ms / divisor);
}
