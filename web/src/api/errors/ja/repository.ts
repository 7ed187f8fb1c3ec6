import type { RepositoryError } from "../../types";
import type { Translations } from "./translations";

export const repositoryErrors: Translations<RepositoryError> = {
  repository_unreadable: ({ path, cause }) => `\`${path}\` のリポジトリを開けません: ${cause}`,
  worktree_missing: ({ path }) => `ワークツリー \`${path}\` がありません。元に戻すか、セッションを削除してください。`,
  not_in_checkout: ({ path }) => `\`${path}\` はコミットのあるチェックアウトの中にありません。`,
  file_unchanged: ({ path }) => `\`${path}\` に変更はありません。`,
  no_old_version: () => "新しいファイルのため、変更前の内容はありません。",
  file_not_servable: ({ path, max_mebibytes }) => `\`${path}\` は ${max_mebibytes} MiB 以内のファイルではありません。`,
};
