import { callApi } from "../api/http";
import type { Session, Signal } from "../api/types";
import { defineMessages, language } from "../browser/i18n";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { Dialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { useFetch } from "../ui/requests";
import { ShellCommand } from "../ui/ShellCommand";
import { describeRule, describeSignal, signalSourceLabels } from "./explanations";
import { RunningCommands } from "./RunningCommands";
import { StateBadge } from "./StateBadge";
import { findSession } from "./store";

const messages = defineMessages({
  en: {
    stop: {
      title: (name: string) => `Stop ${name}?`,
      effect: "This ends all of its processes. Its files and its last screen stay.",
      button: "Stop",
    },
    attach: "Attach with tmux",
    attachHint: "Run this in any terminal on the session's machine, also over SSH.",
    explain: (name: string) => `State of ${name}`,
    signals: "Recent signals, newest first",
  },
  ja: {
    stop: {
      title: (name) => `${name} を停止しますか？`,
      effect: "すべてのプロセスを終了します。ファイルと最後の画面は残ります。",
      button: "停止",
    },
    attach: "tmux で接続",
    attachHint: "セッションが動いているマシンのターミナルで実行してください。SSH 経由でも使えます。",
    explain: (name) => `${name} の状態`,
    signals: "最近のシグナル（新しい順）",
  },
});

export function StopDialog({ session: { id, name } }: { session: Session }) {
  return (
    <ConfirmDialog
      title={messages.stop.title(name)}
      buttonLabel={messages.stop.button}
      action={() => callApi("POST /sessions/{id}/stop", { id })}
    >
      <p class="muted">{messages.stop.effect}</p>
      <RunningCommands id={id} />
    </ConfirmDialog>
  );
}

export function AttachDialog({ command }: { command: string }) {
  return (
    <Dialog title={messages.attach}>
      <div class="dialog-body">
        <p class="muted">{messages.attachHint}</p>
        <ShellCommand command={command} />
      </div>
    </Dialog>
  );
}

const TIME_FORMAT: Intl.DateTimeFormatOptions = {
  hour: "2-digit",
  minute: "2-digit",
  second: "2-digit",
  fractionalSecondDigits: 3,
  hourCycle: "h23",
};

/** Each resize detects the same dialog again, which repeats its signal. */
const removeConsecutiveDuplicates = (signals: Signal[]) =>
  signals.filter(
    ({ source, text }, index) => source !== signals[index - 1]?.source || text !== signals[index - 1]?.text,
  );

/** Shows the rule and the signals that determined a state. Refetches when the session changes. */
export function ExplainDialog({ initialSession }: { initialSession: Session }) {
  const session = findSession(initialSession.id) ?? initialSession;
  const { result: explanation, error } = useFetch("GET /sessions/{id}/explain", { id: session.id }, session);
  // The first formatter loads locale data, which would delay the first screen if made at start-up.
  const timeFormatter = new Intl.DateTimeFormat(language, TIME_FORMAT);

  return (
    <Dialog title={messages.explain(session.name)} class="wide">
      <div class="dialog-body">
        <StateBadge session={session} />
        {error && <ErrorMessage error={error} />}
        <p class="rule">{explanation && describeRule(explanation)}</p>
        <table class="signals">
          <caption>{messages.signals}</caption>
          <tbody>
            {removeConsecutiveDuplicates(explanation?.signals ?? [])
              .toReversed()
              .map((signal, index) => (
                <tr key={index}>
                  <td>{timeFormatter.format(signal.at)}</td>
                  <td>{signalSourceLabels[signal.source]}</td>
                  <td>{describeSignal(signal)}</td>
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </Dialog>
  );
}
