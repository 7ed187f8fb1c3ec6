import type { CommandError } from "../../types";
import type { Translations } from "./translations";

export const commandErrors: Translations<CommandError> = {
  command_failed: ({ exit_code, output }) =>
    `git またはそのフックが失敗しました（${exit_code === null ? "強制終了" : `終了コード ${exit_code}`}）。シェルで原因を取り除いてから、やり直してください。 ${output}`,
  command_cancelled: ({ command }) => `\`${command}\` を中止しました。`,
  command_timed_out: ({ command, seconds, last_line }) =>
    `\`${command}\` が ${seconds} 秒以内に終わらなかったため、中止しました。 ${last_line}`,
  command_output_too_large: ({ command, max_mebibytes }) =>
    `\`${command}\` の出力が ${max_mebibytes} MiB を超えたため、中止しました。`,
  operation_cancelled: () => "操作を中止しました。",
  lock_timed_out: ({ description, seconds }) =>
    `${seconds} 秒待ちましたが、ほかの操作が終わりません。やり直してください。\n${description}`,
};
