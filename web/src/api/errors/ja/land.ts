import type { LandError } from "../../types";
import { formatList, type Translations } from "./translations";

export const landErrors: Translations<LandError> = {
  no_own_worktree: () => "このセッションには専用のワークツリーがありません。ディレクトリで git を使ってください。",
  nul_in_message: () => "メッセージに NUL 文字は使えません。",
  unknown_branch: ({ branch }) => `ブランチ \`${branch}\` がありません。名前を確認してください。`,
  no_update_source: ({ base }) => `ベース \`${base}\` はブランチではないため、取り込む変更はありません。`,
  no_merge_target: ({ base }) =>
    `ベース \`${base}\` はローカルブランチではありません。マージ先のブランチを指定してください。`,
  no_pull_request_target: ({ base }) =>
    `ベース \`${base}\` はブランチではありません。マージ先のブランチを指定してください。`,
  target_is_session_branch: ({ branch }) =>
    `セッションは ${branch} 上にあります。コミットするか、別のマージ先を指定してください。`,
  detached_head: () => "ワークツリーがブランチ上にないため、プッシュできません。ブランチに切り替えてください。",
  no_push_remote: () =>
    "プッシュ先のリモートがありません。`origin` を追加するか、`remote.pushDefault` を設定してください。",
  nothing_to_commit: () => "コミットする変更はありません。",
  already_landed: ({ branch }) => `この作業はすべて ${branch} に入っています。`,
  nothing_to_propose: ({ branch }) => `${branch} に提案する変更がありません。`,
  not_fast_forward: ({ branch }) =>
    `\`merge.ff\` が \`only\` で、${branch} が先に進んでいます。変更を取り込むか、スカッシュしてください。`,
  missing_index: () => "ワークツリーのチェックアウトが完了していません。セッションを削除してください。",
  operation_in_progress: ({ operation }) =>
    `ワークツリーで git の操作（${operation}）が進行中です。先に完了するか中止してください。`,
  target_busy: ({ branch }) => `${branch} はリベースまたは二分探索の途中です。先に完了するか中止してください。`,
  conflict_markers: ({ paths }) => `${formatList(paths)} に競合マーカーが残っています。先に解消してください。`,
  unresolved_conflicts: ({ paths }) =>
    `${formatList(paths)} の競合が未解決です。解消するか、今の内容でよければコミットしてください。`,
  nested_repositories: ({ paths }) =>
    `${formatList(paths)} は独立したリポジトリのため、ファイルがコミットされません。その \`.git\` を削除するか、無視するか、サブモジュールとして追加してください。`,
  modified_submodules: ({ paths }) =>
    `サブモジュール ${formatList(paths)} に未コミットの変更があります。先にそちらでコミットしてください。`,
  diverged_submodules: ({ paths }) =>
    `サブモジュール ${formatList(paths)} は古いコミットの上で変更されています。ブランチが記録しているコミットをそちらでマージするか、\`git add\` で置き換えてください。`,
  ignored_files_overwritten: ({ paths }) =>
    `無視されている ${formatList(paths)} がベースの内容で上書きされます。先に別の場所へ移動してください。`,
  local_files_overwritten: ({ paths }) =>
    `チェックアウトからコピーした ${formatList(paths)} がベースの内容で上書きされます。先に別の場所へ移動してください。`,
  local_files_committed: ({ paths }) =>
    `チェックアウトでコミットされていない ${formatList(paths)} がコミットに含まれます。無視するか削除し、それを含むコミットはスカッシュするか書き換えてください。`,
  hooks_changed: ({ paths }) =>
    `セッションの開始後に git フック ${formatList(paths)} が変更されました。サンドボックスの外であなたの権限で実行されるため、内容を確認してください。`,
  unreviewed_commits: ({ destination, count, subjects }) =>
    `差分に表示されていない ${count} 件のコミットも ${destination} に入ります: ${formatList(subjects)}`,
  merge_conflict: ({ branch, files }) =>
    `${formatList(files)} が ${branch} と競合するため、マージしませんでした。先に競合を解消してください。`,
  work_changed: () => "確認した後にファイルが変更されました。もう一度確認してください。",
  plan_changed: () => "表示した後にファイル、コミット、または送り先が変わりました。もう一度確認してください。",
  hook_changed_files: ({ paths }) =>
    `フックが ${formatList(paths)} を変更したため、コミットしませんでした。内容を確認してから、やり直してください。`,
  hook_staged_local_files: ({ paths }) =>
    `コミットしてはいけない ${formatList(paths)} をフックがステージしたため、コミットしませんでした。フックを修正してください。`,
  target_rewritten: ({ branch }) =>
    `マージの途中で ${branch} が書き換えられたため、マージしませんでした。もう一度確認してください。`,
  fast_forward_failed: ({ directory, rollback_error, stderr }) =>
    `マージしませんでした。\`${directory}\` ${rollback_error ? `には一部のファイルが残っているかもしれません（${rollback_error}）` : "は変更していません"}。次の原因を取り除いてから、やり直してください。 ${stderr}`,
  remote_ahead: ({ branch }) =>
    `${branch} にこのセッションにないコミットがあるため、プッシュしませんでした。先に取り込んでください。`,
  pushed_commits_rewritten: ({ branch }) =>
    `${branch} には、このセッションが後から書き換えたコミットがあるため、プッシュしませんでした。置き換えるには、ワークツリーで \`git push --force-with-lease\` を実行してください。`,
  remote_branch_changed: ({ branch }) =>
    `前回のフェッチの後に ${branch} が移動または削除されたため、プッシュしませんでした。もう一度確認してください。`,
  base_missing: ({ base }) => `ベース \`${base}\` はもうありません。取り込む別のブランチを指定してください。`,
  push_incomplete: ({ branch, cause }, describe) =>
    `プッシュが完了しませんでした。${branch} にコミットが届いたかどうかは不明です。${describe(cause)}`,
  no_forge: ({ remote }) => `${remote} にはプルリクエストを作成できるアドレスがありません。プッシュを使ってください。`,
  pull_request_onto_itself: ({ branch }) =>
    `${branch} から同じブランチへのプルリクエストは作成できません。先にワークツリーで \`git switch -c NAME\` を実行してください。`,
  pull_request_target_missing: ({ branch }) =>
    `${branch} がリモートにありません。先にプッシュするか、別のマージ先を指定してください。`,
  failed_after_push: ({ branch, cause }, describe) => `${branch} はプッシュしました。${describe(cause)}`,
};
