import { defineMessages, language } from "../../browser/i18n";
import type { ApiCallError } from "../http";
import type { ErrorDetails } from "../types";
import { translateError } from "./ja";

const messages = defineMessages({
  en: {
    unreachable:
      "The server cannot be reached. If it has ended, run `agentgrid serve`. Agents keep running without it.",
  },
  ja: {
    unreachable:
      "サーバーに接続できません。終了している場合は `agentgrid serve` を実行してください。エージェントはサーバーなしでも動き続けます。",
  },
});

const CHECK_PATH = "Check the path.";
const RETRY = "Try again.";
const RETRY_SOON = "Try again in a moment.";
const SEE_HOSTS = "See Hosts under Settings.";

/** For the English messages that name a cause and no remedy. */
const HINTS: Partial<Record<ErrorDetails["kind"], string>> = {
  invalid_token: "Run `agentgrid open` for a new link.",
  invalid_config: "Correct the file, then try again.",
  directory_not_found: CHECK_PATH,
  not_a_directory: CHECK_PATH,
  path_not_utf8: CHECK_PATH,
  directory_unreadable: CHECK_PATH,
  unknown_base: "Choose one from the list, or leave it empty.",
  unknown_start_branch: "Check the branch's name.",
  unknown_branch: "Check the branch's name.",
  command_failed: "Fix that in a shell, then try again.",
  not_running: "Resume it first.",
  worktree_pending: RETRY_SOON,
  launch_queued: RETRY_SOON,
  setup_running: RETRY_SOON,
  input_box_hidden: RETRY_SOON,
  screen_unstable: RETRY_SOON,
  host_unreachable: SEE_HOSTS,
  connection_dropped: SEE_HOSTS,
  invalid_host_response: SEE_HOSTS,
  command_timed_out: RETRY,
  wait_timed_out: RETRY,
  internal: "Try again. If it fails again, run `agentgrid doctor`.",
};

/** Matches the first letter of a plain word. Program names, paths and settings must not be capitalized. */
const CAPITALIZABLE_WORD = /^(?!(?:agentgrid|claude|codex|gh|git|ssh|tmux)\b)[a-z](?=[a-z-]*[,:]? )/;

/** The lines with which a parser points at a column. In a proportional font they point at the wrong one. */
const POINTER_LINES = /^ +\|[ ^]*\n/gm;

/** Capitalizes and punctuates a server message, which is a clause written to follow `error:` in a terminal. */
export function formatSentence(clause: string): string {
  return clause.replace(CAPITALIZABLE_WORD, (letter) => letter.toUpperCase()).replace(/^(.*[^\s.?!:])$/, "$1.");
}

function findHint(details: ErrorDetails | null): string | undefined {
  if (details?.kind === "refused_by_host") return findHint(details.cause.details);
  return details ? HINTS[details.kind] : undefined;
}

/** Returns the localized message for `error`. Backticks mark code. */
export function describeError(error: ApiCallError): string {
  if (error.code === "unreachable") return messages.unreachable;
  if (language === "ja") return translateError(error).replace(POINTER_LINES, "");
  const sentence = formatSentence(error.message.replace(POINTER_LINES, ""));
  const hint = findHint(error.details) ?? (error.code === "bad_config" ? HINTS.invalid_config : undefined);
  return hint ? [sentence, hint].join(sentence.includes("\n") ? "\n" : " ") : sentence;
}
