import type { InputError } from "../../types";
import { formatList, type Translations } from "./translations";

export const inputErrors: Translations<InputError> = {
  not_running: () => "このセッションは終了しています。先に再開してください。",
  worktree_pending: ({ name }) => `\`${name}\` のワークツリーを作成中です。少し待ってからやり直してください。`,
  launch_queued: () => "開始待ちのため、送信しませんでした。",
  setup_running: () => "セットアップスクリプトの実行中のため、送信しませんでした。少し待ってからやり直してください。",
  input_box_hidden: () =>
    "エージェントの準備がまだできていないため、送信しませんでした。少し待ってからやり直してください。",
  screen_unstable: () => "画面が変化し続けているため、送信しませんでした。少し待ってからやり直してください。",
  dialog_open: () => "ダイアログが開いているため、送信しませんでした。先に回答してください。",
  draft_blocks_prompt: () => "入力途中のテキストがあるため、送信しませんでした。ターミナルで送信するか消してください。",
  draft_blocks_answer: () => "入力途中のテキストがあるため、回答できません。ターミナルで送信するか消してください。",
  dialog_opened_during_paste: () =>
    "貼り付けの途中でダイアログが開いたため、送信していません。ターミナルを確認してください。",
  prompt_unconfirmed: () => "貼り付けましたが、エージェントの反応を確認できません。ターミナルを確認してください。",
  answer_unconfirmed: () => "送信しましたが、エージェントの反応を確認できません。ターミナルを確認してください。",
  stale_request: () => "このリクエストは回答済みか、別のものに変わりました。何も送信していません。",
  dialog_not_ready: () => "ダイアログが入力を受け付けないため、何も送信していません。ターミナルで回答してください。",
  terminal_only_dialog: () => "このダイアログにはターミナルで回答してください。",
  unknown_choice: ({ available }) => `${formatList(available)} のいずれかで回答してください。`,
  empty_prompt: () => "プロンプトを入力してください。",
  prompt_too_large: ({ max_mebibytes }) => `プロンプトは ${max_mebibytes} MiB 以内にしてください。`,
  shell_escape: () =>
    "`!` で始まるプロンプトは、承認なしでシェルコマンドとして実行されるため送信しません。先頭を書き換えてください。",
  input_buffer_full: ({ max_mebibytes }) =>
    `プログラムが入力を読み取っていないため、送信しませんでした。待機できる入力は ${max_mebibytes} MiB までです。`,
  upload_too_large: ({ max_mebibytes }) => `アップロードするファイルは ${max_mebibytes} MiB 以内にしてください。`,
  upload_quota_exceeded: ({ max_gibibytes, directory }) =>
    `アップロードはセッションごとに ${max_gibibytes} GiB までです。\`${directory}\` のファイルを削除してください。`,
};
