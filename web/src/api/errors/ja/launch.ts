import type { LaunchError } from "../../types";
import { formatList, type Translations } from "./translations";

export const launchErrors: Translations<LaunchError> = {
  unknown_agent: ({ agent, available }) =>
    `エージェント \`${agent}\` はありません。${formatList(available)} から選んでください。`,
  program_not_found: ({ cause, install }) =>
    `このエージェントは起動できません。${install ? `\`${install}\` で` : ""}インストールするか、別のものを選んでください。\n${cause}`,
  unsupported_options: ({ agent }) =>
    `\`${agent}\` にはモデル、推論レベル、権限モードを指定できません。空欄にしてください。`,
  unknown_permission_mode: ({ agent, mode, available }) =>
    `\`${agent}\` に権限モード \`${mode}\` はありません。${formatList(available)} から選んでください。`,
  nul_in_argument: () => "引数に NUL 文字は使えません。",
  unclosed_quote: () => "追加の引数で引用符が閉じられていません。修正してください。",
  invalid_argument: ({ cause }) => `引数が正しくありません。修正してください。\n${cause}`,
  conversation_unsupported: () => "このエージェントでは会話を引き継げません。",
  invalid_conversation_id: ({ conversation_id }) => `\`${conversation_id}\` は会話の ID ではありません。`,
  empty_name: () => "名前を入力してください。",
  name_too_long: ({ max_characters }) => `名前は ${max_characters} 文字以内にしてください。`,
  control_character_in_name: () => "名前に改行や制御文字は使えません。",
  name_in_use: () => "この名前はすでに使われています。別の名前にしてください。",
  directory_not_found: ({ path }) => `ディレクトリ \`${path}\` がありません。パスを確認してください。`,
  not_a_directory: ({ path }) => `\`${path}\` はファイルです。ディレクトリを指定してください。`,
  path_not_utf8: ({ path }) => `ディレクトリ \`${path}\` の名前が UTF-8 ではありません。`,
  directory_unreadable: ({ path, cause }) => `ディレクトリ \`${path}\` を開けません: ${cause}`,
  start_point_without_worktree: ({ path }) =>
    `ベースやブランチの指定にはワークツリーが必要です。このセッションは \`${path}\` でそのまま実行されます。`,
  invalid_snapshot: () => "現在のファイルから開始するにはチェックアウトが必要で、ベースやブランチは指定できません。",
  unknown_base: ({ repository, revision }) =>
    `\`${repository}\` に \`${revision}\` というブランチ、タグ、コミットはありません。一覧から選ぶか、空欄にしてください。`,
  unknown_start_branch: ({ repository, branch }) =>
    `\`${repository}\` にブランチ \`${branch}\` はありません。名前を確認してください。`,
  empty_repository: ({ repository }) =>
    `\`${repository}\` にはコミットがありません。最初のコミットを作るか、ワークツリーなしで開始してください。`,
  no_free_port: ({ first, end }) => `${first} から ${end} の間に空いているポートがありません。`,
  too_many_sessions: ({ max }) => `実行中のセッションが上限の ${max} 件に達しています。どれかを停止してください。`,
  tmux_unavailable: ({ cause, min_version }) =>
    `tmux を使用できません。${min_version} 以降をインストールするか、tmux なしで開始してください。\n${cause}`,
  setup_untrusted: () => "セットアップスクリプトがまだ信頼されていません。内容を確認してください。",
  no_setup_script: ({ name }) =>
    `\`${name}\` にセットアップスクリプトはありません。セットアップなしで再開してください。`,
  still_running: ({ name }) => `\`${name}\` はまだ終了していません。`,
  removal_in_progress: ({ name }) => `\`${name}\` は削除または復元の途中です。終わってからやり直してください。`,
  working_directory_missing: ({ name, path }) =>
    `ディレクトリ \`${path}\` がないため、\`${name}\` を再開できません。ディレクトリを戻すか、セッションを削除してください。`,
  incomplete_worktree: () => "ワークツリーの作成が完了していません。セッションを削除して、開始し直してください。",
  rollback_failed: ({ name, cause, cleanup_error }, describe) =>
    `${describe(cause)} ワークツリーも削除できませんでした（${cleanup_error}）。\`agentgrid rm ${name}\` で削除してください。`,
};
