import type { JobError } from "../../types";
import type { Translations } from "./translations";

export const jobErrors: Translations<JobError> = {
  job_agent_unsupported: ({ agent }) => `\`${agent}\` にはジョブを任せられません。`,
  job_without_prompt: () => "ジョブにはプロンプトが必要です。",
  invalid_time_limit: () => "制限時間は 0 より大きくしてください。",
  jobs_too_deep: ({ max_depth }) => `ジョブの入れ子は ${max_depth} 段までです（\`delegate.max_depth\`）。`,
  too_many_jobs: ({ max_jobs }) =>
    `同時に実行できるジョブは ${max_jobs} 件までです（\`delegate.max_jobs\`）。どれかが終わるのを待ってください。`,
  not_a_job: ({ name }) => `\`${name}\` は \`agentgrid delegate\` で開始したセッションではありません。`,
  schema_too_large: ({ max_kibibytes }) => `スキーマは ${max_kibibytes} KiB 以内にしてください。`,
  invalid_schema: ({ cause }) => `スキーマが正しくありません: ${cause}`,
  validation_timed_out: ({ seconds }) =>
    `スキーマの検証が ${seconds} 秒以内に終わりませんでした。スキーマを簡単にしてください。`,
};
