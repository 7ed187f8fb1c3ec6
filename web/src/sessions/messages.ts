// The service worker uses this too, so nothing here may need a document.

import type { AgentInfo, Cause, Session, State, Status } from "../api/types";
import { defineMessages, language } from "../browser/i18n";

export const stateLabels = defineMessages<Record<State, string>>({
  en: {
    starting: "Starting",
    running: "Running",
    waiting: "Waiting",
    done: "Done",
    idle: "Idle",
    failed: "Failed",
    stopped: "Stopped",
    unreachable: "Unreachable",
  },
  ja: {
    starting: "起動中",
    running: "実行中",
    waiting: "回答待ち",
    done: "完了",
    idle: "アイドル",
    failed: "失敗",
    stopped: "停止",
    unreachable: "接続不可",
  },
});

const causeLabels = defineMessages<Record<Cause, string>>({
  en: {
    subagents: "A sub-agent is still working",
    background_command: "A background command is still running",
    interrupted: "Interrupted",
    cut_off: "Its last turn was cut off",
    stopped_mid_turn: "You stopped its last turn",
    api_error: "API error",
    usage_limit: "Usage limit reached",
    exited: "Exited",
    stopped_by_user: "Stopped by you",
    restored: "Restored",
    setting_up: "Running the set-up script",
    setup_failed: "The set-up script failed",
    asleep: "Asleep until its next prompt",
    queued: "Queued until another agent ends",
    launch_failed: "It could not be started",
    lost: "Ended by a reboot or a crash",
  },
  ja: {
    subagents: "サブエージェントが作業中",
    background_command: "バックグラウンドのコマンドが実行中",
    interrupted: "中断しました",
    cut_off: "前のターンが途中で終了しました",
    stopped_mid_turn: "前のターンは手動で停止しました",
    api_error: "API エラー",
    usage_limit: "利用上限に達しました",
    exited: "終了しました",
    stopped_by_user: "手動で停止しました",
    restored: "復元しました",
    setting_up: "セットアップスクリプトを実行中",
    setup_failed: "セットアップスクリプトが失敗しました",
    asleep: "次のプロンプトまでスリープ中",
    queued: "ほかのエージェントの終了を待っています",
    launch_failed: "起動できませんでした",
    lost: "再起動またはクラッシュで終了しました",
  },
});

const messages = defineMessages({
  en: {
    shell: "Shell",
    code: (code: number) => `Exit code ${code}`,
    signal: (name: string) => `Ended by ${name}`,
    resets: (time: string) => `Resets ${time}`,
  },
  ja: {
    shell: "シェル",
    code: (code) => `終了コード ${code}`,
    signal: (name) => `${name} で終了`,
    resets: (time) => `${time} に解除`,
  },
});

/** The display name of an agent. Only the shell's is translated. */
export function getAgentLabel({ label, capabilities }: Pick<AgentInfo, "label" | "capabilities">): string {
  return capabilities.accepts_prompts ? label : messages.shell;
}

export function getSessionAgentLabel({ agent_label, capabilities }: Session): string {
  return getAgentLabel({ label: agent_label, capabilities });
}

/** Describes the cause of a session's state. Returns an empty string if there is no detail. */
export function describeStatus({ cause, exit, resets_at, detail }: Status): string {
  const exitText = exit?.signal ? messages.signal(exit.signal) : exit?.code != null && messages.code(exit.code);
  const resetTime =
    resets_at && new Date(resets_at).toLocaleString(language, { weekday: "short", hour: "numeric", minute: "2-digit" });
  const causeText = cause && !(cause === "exited" && exitText) && causeLabels[cause];
  // With a reset time, the agent's message is redundant.
  const detailText = resetTime ? messages.resets(resetTime) : detail;
  return [causeText, exitText, detailText].filter(Boolean).join(" · ");
}

export function basename(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}
