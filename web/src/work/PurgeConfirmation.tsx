import { Fragment } from "preact";
import { useEffect, useState } from "preact/hooks";
import { describeError } from "../api/errors";
import { callApi } from "../api/http";
import type { DiskUse, PurgeLoss } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { formatQualifiedName } from "../hosts/store";
import { commonMessages } from "../ui/messages";
import { Progress } from "../ui/Progress";
import { formatCount } from "./messages";
import { NameList } from "./NameList";

const LOSS_KINDS = ["uncommitted", "filtered", "untracked", "ignored", "repositories", "commits", "uploads"] as const;

const messages = defineMessages({
  en: {
    checking: "Checking what would be lost…",
    warning: "The repository does not keep this work, so it cannot be restored after the purge.",
    noLoss: (number: number) => `${formatCount(number, "session")} without files or commits to lose`,
    uncommitted: "Uncommitted",
    filtered: "Hidden by a filter",
    untracked: "Untracked",
    ignored: "Ignored",
    repositories: "Nested repositories",
    commits: "Commits on no branch",
    uploads: "Uploads",
    error: "Could not be checked",
    confirm: "Delete permanently",
  },
  ja: {
    checking: "失われる内容を確認中…",
    warning: "次の作業内容はリポジトリに残らないため、消去すると復元できません。",
    noLoss: (number) => `失われるファイルやコミットがないセッション ${number} 件`,
    uncommitted: "未コミット",
    filtered: "フィルターで除外",
    untracked: "未追跡",
    ignored: "無視対象",
    repositories: "入れ子のリポジトリ",
    commits: "ブランチにないコミット",
    uploads: "アップロード",
    error: "確認できません",
    confirm: "完全に消去する",
  },
});

const NO_LOSS: PurgeLoss = {
  uncommitted: [],
  filtered: [],
  untracked: [],
  ignored: [],
  repositories: [],
  commits: [],
  uploads: [],
  error: null,
};

const hasLoss = (loss: PurgeLoss) => loss.error !== null || LOSS_KINDS.some((kind) => loss[kind].length > 0);

export interface PurgeTarget {
  session: DiskUse;
  loss: PurgeLoss;
  /** The time of the removal that `loss` describes. */
  removedAt?: number;
}

function fetchPurgeTarget(session: DiskUse): Promise<PurgeTarget> {
  return callApi("GET /removed/{id}", { id: session.id }).then(
    (plan) => ({ session, loss: plan.lost, removedAt: plan.removed }),
    (error) => ({ session, loss: { ...NO_LOSS, error: describeError(error) } }),
  );
}

interface Props {
  sessions: DiskUse[];
  onConfirm: (targets: PurgeTarget[]) => void;
  onCancel: () => void;
}

/** Names what purging `sessions` would lose. It cannot be confirmed before each of them has been checked. */
export function PurgeConfirmation({ sessions, onConfirm, onCancel }: Props) {
  const [purgeTargets, setPurgeTargets] = useState<PurgeTarget[]>();
  useEffect(() => {
    Promise.all(sessions.map(fetchPurgeTarget)).then(setPurgeTargets);
  }, [sessions]);
  const withLoss = purgeTargets?.filter(({ loss }) => hasLoss(loss)) ?? [];
  const withoutLoss = purgeTargets?.filter(({ loss }) => !hasLoss(loss)) ?? [];

  function confirmPurge(event: MouseEvent) {
    // Ignores the second click of a double click on Purge.
    if (purgeTargets && event.detail < 2) onConfirm(purgeTargets);
  }
  return (
    <>
      <div class="dialog-body work-purge">
        {!purgeTargets && <Progress text={messages.checking} />}
        {withLoss.length > 0 && <p role="alert">{messages.warning}</p>}
        {withLoss.map(({ session, loss }) => (
          <section key={session.id} aria-label={session.name}>
            <h3>{formatQualifiedName(session)}</h3>
            <LossList loss={loss} />
          </section>
        ))}
        {withoutLoss.length > 0 && (
          <section>
            <h3>{messages.noLoss(withoutLoss.length)}</h3>
            <p class="muted">{withoutLoss.map(({ session }) => formatQualifiedName(session)).join(", ")}</p>
          </section>
        )}
      </div>
      <div class="dialog-actions">
        <button type="button" class="button" ref={focusButton} onClick={onCancel}>
          {commonMessages.cancel}
        </button>
        <button type="button" class="button danger" disabled={!purgeTargets} onClick={confirmPurge}>
          {messages.confirm}
        </button>
      </div>
    </>
  );
}

function LossList({ loss }: { loss: PurgeLoss }) {
  return (
    <dl class="work-plan">
      {LOSS_KINDS.filter((kind) => loss[kind].length > 0).map((kind) => (
        <Fragment key={kind}>
          <dt>{messages[kind]}</dt>
          <dd>
            <NameList names={loss[kind]} separator={kind === "commits" ? "\n" : ", "} />
          </dd>
        </Fragment>
      ))}
      {loss.error !== null && (
        <>
          <dt>{messages.error}</dt>
          <dd>{loss.error}</dd>
        </>
      )}
    </dl>
  );
}

function focusButton(button: HTMLButtonElement | null) {
  button?.focus();
}
