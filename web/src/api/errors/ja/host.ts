import type { HostError } from "../../types";
import type { Translations } from "./translations";

export const hostErrors: Translations<HostError> = {
  unknown_host: ({ config_path, host_name }) =>
    `ホスト \`${host_name}\` は設定されていません。\`${config_path}\` に追加してください。`,
  host_unreachable: ({ host_name, cause }) =>
    `\`${host_name}\` に接続できません。設定の「ホスト」を確認してください。\n${cause}`,
  connection_dropped: ({ host_name, may_have_effect }) =>
    `\`${host_name}\` との接続が切れました。${may_have_effect ? "操作が実行されたかどうかは不明です。" : ""}設定の「ホスト」を確認してください。`,
  invalid_host_response: ({ host_name, cause }) => `\`${host_name}\` の応答を読み取れません: ${cause}`,
  ambiguous_while_unreachable: ({ host_name, query }) =>
    `接続できない \`${host_name}\` にも \`${query}\` があるかもしれません。ID 全体を指定してください。`,
  refused_by_host: ({ host_name, cause }, describe) => `${host_name}: ${describe(cause)}`,
};
