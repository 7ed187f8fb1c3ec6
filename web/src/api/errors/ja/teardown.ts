import type { TeardownError } from "../../types";
import type { Translations } from "./translations";

export const teardownErrors: Translations<TeardownError> = {
  sleep_unsupported: ({ name }) => `\`${name}\` はスリープできません。このエージェントは続きから再開できません。`,
  sleep_during_turn: ({ name }) => `\`${name}\` はスリープできません。作業が終わってからやり直してください。`,
  sleep_with_queued_prompt: ({ name }) => `\`${name}\` はスリープできません。送信待ちのプロンプトがあります。`,
  sleep_with_background_command: ({ name }) =>
    `\`${name}\` はスリープできません。バックグラウンドのコマンドが終了してしまいます。`,
  sleep_with_draft: ({ name }) =>
    `\`${name}\` はスリープできません。入力途中のテキストかダイアログが失われます。ターミナルを確認してください。`,
  worktree_shared: ({ name }) => `このワークツリーでセッション \`${name}\` が動いています。先に停止してください。`,
  worktree_locked: ({ path }) =>
    `ワークツリーがロックされています。先に \`git worktree unlock ${path}\` を実行してください。`,
  worktree_replaced: ({ path }) =>
    `\`${path}\` は agentgrid が作成したワークツリーではなくなっています。先に別の場所へ移動してください。`,
  archive_failed: ({ cause }, describe) => `作業内容を保存できなかったため、何も削除していません。${describe(cause)}`,
  repository_moved: ({ repository, files_directory }) =>
    `リポジトリ \`${repository}\` が移動または置き換えられています。元に戻してから、もう一度復元してください。git にないファイルは \`${files_directory}\` にあります。`,
  restore_path_taken: ({ path }) => `\`${path}\` がすでにあります。移動してから、もう一度復元してください。`,
  submodule_commits_not_copied: ({ cause, git_dir }) =>
    `ブランチが参照するサブモジュールのコミットを保存できません（${cause}）。やり直すか、不要であれば \`${git_dir}\` を削除してください。`,
  no_longer_removed: ({ session_id }) => `セッション ${session_id} はすでに復元または消去されています。`,
  removed_again: ({ name }) => `\`${name}\` は内容の確認後に復元され、再び削除されたため、消去しませんでした。`,
  partly_purged: ({ name }) => `\`${name}\` はすでに一部が消去されています。`,
  removed_session_not_found: ({ cause }, describe) => `${describe(cause)} \`agentgrid removed\` で一覧を確認できます。`,
};
