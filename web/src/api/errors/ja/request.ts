import type { RequestError } from "../../types";
import { formatList, type Translations } from "./translations";

export const requestErrors: Translations<RequestError> = {
  invalid_request: ({ cause }) => `リクエストが正しくありません: ${cause}`,
  request_too_large: ({ cause }) => `リクエストが大きすぎます: ${cause}`,
  unknown_route: () => "この API はありません。",
  unknown_page: () => "このページはありません。",
  unknown_operation: ({ key }) => `操作 \`${key}\` は実行されていません。`,
  no_match: ({ query }) => `ID または名前が \`${query}\` のものはありません。`,
  ambiguous_match: ({ query, matches }) => `\`${query}\` に当てはまるものが複数あります: ${formatList(matches)}`,
  session_removed: ({ session_id }) => `セッション ${session_id} は削除されました。`,
  unknown_state: ({ state }) => `\`${state}\` という状態はありません。`,
  invalid_timeout: () => "タイムアウトは秒数で指定してください。",
  wait_timed_out: ({ name, state }) => `時間切れです。\`${name}\` はまだ ${state} です。`,
  ended_while_waiting: ({ name, state }) => `\`${name}\` は ${state} で終了しました。`,
  invalid_terminal_size: ({ min, max_columns, max_rows }) =>
    `ターミナルの大きさは ${min}x${min} から ${max_columns}x${max_rows} までです。`,
  invalid_search: ({ max_characters, max_hits }) =>
    `検索語は ${max_characters} 文字以内、件数は ${max_hits} 件以内にしてください。`,
  unknown_subagent: ({ agent_id }) => `サブエージェント \`${agent_id}\` はありません。`,
  invalid_config: ({ path, cause }) => `\`${path}\` を読み込めません。修正してからやり直してください。\n${cause}`,
  internal: ({ cause }) =>
    `サーバーでエラーが発生しました。やり直しても失敗する場合は \`agentgrid doctor\` を実行してください。\n${cause}`,
};
