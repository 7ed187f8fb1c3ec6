import type { AccessError } from "../../types";
import type { Translations } from "./translations";

export const accessErrors: Translations<AccessError> = {
  invalid_token: () => "サインインが必要です。`agentgrid open` で新しいリンクを開いてください。",
  expired_sign_in_code: () =>
    "このリンクは使用済みか期限切れです。`agentgrid open` または `agentgrid pair` で新しく作成してください。",
  foreign_host: ({ host_header, local_origin }) =>
    `ホスト \`${host_header}\` では接続できません。${local_origin} を使うか、\`public_url\` を設定してください。`,
  foreign_origin: () =>
    "別のオリジンからのリクエストは受け付けません。プロキシを使う場合は `public_url` を設定してください。",
  no_public_url: ({ port, config_path }) =>
    `ほかのデバイスからはまだ接続できません。\`tailscale serve --bg ${port}\` などでサーバーを公開し、\`${config_path}\` に \`public_url\` を設定してください。`,
  too_many_devices: ({ max }) =>
    `サインイン済みのデバイスが上限の ${max} 台に達しています。\`agentgrid revoke\` で減らしてください。`,
  not_a_device: () => "プッシュ通知はサインイン済みのブラウザーでのみ使えます。",
  unknown_caller: () =>
    "`AGENTGRID_SESSION` のセッションが見つからないため、読み取りしかできません。タイルの外で実行してください。",
  wider_launch: () => "エージェントは自分より権限の広いセッションを開始できません。",
  wider_directory: ({ path }) =>
    `エージェントは自分のディレクトリの外にある ${path} を編集するセッションを開始できません。`,
  wider_prompt_target: () => "エージェントは自分より権限の広いセッションにプロンプトを送れません。",
  human_required: () => "この操作はエージェントからは実行できません。",
};
