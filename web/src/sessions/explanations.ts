// Localizes the rule and the signals of an explanation by their ids. The server sends the English text.

import type { Explanation, RequestKind, Signal, SignalDetails, SignalSource, StateRule } from "../api/types";
import { defineMessages, language } from "../browser/i18n";

const JAPANESE_RULES: Record<StateRule, string> = {
  stopping: "停止処理中です。",
  queued: "設定の上限までエージェントが動いています。",
  launching: "プログラムはまだ起動していません。",
  setting_up: "セットアップスクリプトが終わっていません。",
  suspended: "スリープさせました。",
  restored: "削除したあとに復元しました。",
  stopped_by_user: "手動で停止しました。",
  launch_failed: "プログラムを起動できませんでした。",
  setup_failed: "セットアップスクリプトが失敗しました。",
  exited_normally: "プログラムが正常に終了しました。",
  exited_with_error: "プログラムがエラーで終了したか、強制終了されました。",
  keeper_lost: "キーパーが終了ステータスを残さずに消えました。",
  osc_working: "プログラムが作業中と報告しています（OSC 7501）。",
  osc_done: "プログラムが完了を報告しています（OSC 7501）。",
  osc_idle: "プログラムがアイドルと報告しています（OSC 7501）。",
  osc_blocked: "プログラムが回答待ちと報告しています（OSC 7501）。",
  osc_error: "プログラムがエラーを報告しています（OSC 7501）。",
  osc_background_command: "エージェントがコマンドだけ実行中と報告しています（OSC 7501）。",
  registry_busy: "エージェントのセッションレジストリが作業中を示しています。",
  registry_waiting: "エージェントのセッションレジストリが回答待ちを示しています。",
  registry_grace_period: "エージェントのセッションレジストリは直前まで作業中でした。",
  registry_idle: "エージェントのセッションレジストリはアイドルを示していますが、ターン終了のフックは届いていません。",
  title_waiting: "タイトルが回答待ちを示しています。",
  dialog_on_screen: "画面にダイアログが出ています。",
  no_turn: "この会話ではまだターンが始まっていません。",
  turn_started: "フックか会話ログがターンの開始を示し、終了はまだ届いていません。",
  turn_finished: "フックか会話ログがターンの終了を示しています。",
  turn_interrupted: "フックか会話ログがターンの中断を示しています。",
  turn_failed: "フックか会話ログがターンの失敗を示しています。",
  registry_background_command: "ターンは終了し、エージェントのセッションレジストリはコマンドだけ実行中と示しています。",
  subagent_running: "ターンは終了しましたが、サブエージェントが作業中です。",
};

const JAPANESE_DIALOG_KINDS: Record<RequestKind, string> = {
  command: "コマンド",
  edit: "編集",
  tool: "ツール",
  question: "質問",
  plan: "プラン",
  trust: "信頼の確認",
  login: "サインイン",
  hook_review: "フックの確認",
  update: "アップデート",
  dialog: "不明な種類",
};

const formatTurnSubject = (subagent: string | null) => (subagent ? `サブエージェント ${subagent} の` : "ターン");

const JAPANESE_SIGNALS: {
  [Kind in SignalDetails["kind"]]: (details: Extract<SignalDetails, { kind: Kind }>) => string;
} = {
  verbatim: ({ text }) => text,
  program_started: () => "プログラムが起動",
  program_exited: ({ exit }) =>
    exit.code === null ? `${exit.signal ?? "シグナル"} で終了` : `終了コード ${exit.code} で終了`,
  setup_started: () => "セットアップスクリプトを開始",
  setup_succeeded: () => "セットアップスクリプトが成功",
  reporter_exited: () => "報告していたプログラムが終了",
  login_ended: () => "ログインが終了",
  hook_payload_truncated: ({ max_mebibytes }) => `${max_mebibytes} MiB を超えるペイロードを切り詰め`,
  turn_started: ({ subagent }) => `${formatTurnSubject(subagent)}開始`,
  turn_finished: ({ subagent }) => `${formatTurnSubject(subagent)}終了`,
  turn_interrupted: ({ subagent }) => `${formatTurnSubject(subagent)}中断`,
  turn_failed: ({ subagent, message }) => `${formatTurnSubject(subagent)}失敗: ${message}`,
  turn_aborted: () => "前のターンが途中で終了",
  no_dialog: () => "ダイアログなし",
  dialog_shown: ({ dialog_kind, text }) => `${JAPANESE_DIALOG_KINDS[dialog_kind]}のダイアログ: ${text}`,
  request_answered: ({ request_id }) => `リクエスト ${request_id} に回答`,
  marked_read: () => "既読に変更",
  stop_requested: () => "セッションを停止",
  suspend_requested: () => "スリープ",
  resumed: () => "再開",
  restored: () => "セッションを復元",
  queued: () => "起動待ち",
  launch_failed: ({ message }) => `起動に失敗: ${message}`,
  keeper_lost: () => "キーパーが消失",
  payload_stored: ({ file }) => `${file} に保存`,
};

export const signalSourceLabels = defineMessages<Record<SignalSource, string>>({
  en: {
    hook: "hook",
    keeper: "keeper",
    osc7501: "OSC 7501",
    registry: "registry",
    screen: "screen",
    server: "server",
    setup: "set-up",
    title: "title",
    transcript: "transcript",
    user: "you",
  },
  ja: {
    hook: "フック",
    keeper: "キーパー",
    osc7501: "OSC 7501",
    registry: "レジストリ",
    screen: "画面",
    server: "サーバー",
    setup: "セットアップ",
    title: "タイトル",
    transcript: "会話ログ",
    user: "あなた",
  },
});

export function describeRule({ rule, rule_id }: Explanation): string {
  return language === "ja" ? JAPANESE_RULES[rule_id] : rule;
}

export function describeSignal({ text, details }: Signal): string {
  if (language !== "ja") return text;
  const translate = JAPANESE_SIGNALS[details.kind] as (details: SignalDetails) => string;
  return translate(details);
}
