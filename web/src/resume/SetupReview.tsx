import type { ApiCallError } from "../api/http";
import type { Setup, SetupChoice } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { ErrorMessage } from "../ui/ErrorMessage";
import { escapeControlCharacters } from "../ui/escapeControlCharacters";
import "./setup.css";

const messages = defineMessages({
  en: {
    untrusted: "This repository's set-up script is new or has changed. It runs as you, outside any sandbox.",
    trusted: "The set-up script runs in the worktree first, as you and outside any sandbox.",
    trust: "Trust and start",
    run: "Run and start",
    skip: "Start without it",
  },
  ja: {
    untrusted:
      "このリポジトリのセットアップスクリプトは新規か、変更されています。サンドボックスの外であなたの権限で実行されます。",
    trusted: "最初にセットアップスクリプトを、ワークツリー内でサンドボックスの外からあなたの権限で実行します。",
    trust: "信頼して開始",
    run: "実行して開始",
    skip: "実行せずに開始",
  },
});

interface Props {
  setup: Setup;
  error?: ApiCallError | null;
  onStart: (choice: SetupChoice) => void;
}

/** Shows a repository's set-up script before it runs. No key press starts it by accident. */
export function SetupReview({ setup: { script, files, digest, trusted }, error, onStart }: Props) {
  return (
    <>
      <div class="dialog-body setup-review">
        <p role="alert">{trusted ? messages.trusted : messages.untrusted}</p>
        {[{ path: ".agentgrid.toml", text: script }, ...files].map(({ path, text }, index) => (
          <figure key={index}>
            <figcaption>{path}</figcaption>
            <pre>{escapeControlCharacters(text.trimEnd())}</pre>
          </figure>
        ))}
        {error && <ErrorMessage error={error} />}
      </div>
      <div class="dialog-actions">
        <button type="button" class="button" ref={focusButton} onClick={() => onStart({ type: "skip" })}>
          {messages.skip}
        </button>
        <button type="button" class="button primary" onClick={() => onStart({ type: "trust", digest })}>
          {trusted ? messages.run : messages.trust}
        </button>
      </div>
    </>
  );
}

function focusButton(button: HTMLButtonElement | null) {
  button?.focus();
}
