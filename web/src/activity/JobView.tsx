import { Workflow } from "lucide-preact";
import { formatSentence } from "../api/errors";
import type { JobFailureReason, JobReport, JobStatus, Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { getSessionAgentLabel } from "../sessions/messages";
import { sessions } from "../sessions/store";
import { ErrorMessage } from "../ui/ErrorMessage";
import { InlineCodeText } from "../ui/InlineCodeText";
import { useFetch } from "../ui/requests";
import { FlagChips } from "./Flags";
import { jobStatusLabels } from "./messages";
import { openActivity } from "./open";
import { messages } from "./reportMessages";
import { CommandSection, Section, TextSection } from "./reportSections";

/** The server's `reason` is in English, so other languages prefix it with these translations. */
const failureReasonLabels = defineMessages<Record<JobFailureReason, string> | null>({
  en: null,
  ja: {
    interrupted: "上限に達したため中断しました。",
    unfinished: "作業を終える前に止まりました。",
    schema_misfit: "最後のメッセージがスキーマに合いません。",
    past_limit: "終了しましたが、ツール呼び出しの上限を超えています。",
    flagged: "終了しましたが、フラグが付いています。",
    check_pending: "検証コマンドの完了を待たずに終了しました。",
    changes_unknown: "変更したファイルを git から取得できません。",
    no_message: "トランスクリプトに最後のメッセージがありません。",
    supervision_failed: "サーバーがジョブの結果を判定できませんでした。",
  },
});

/** Shows the job report that `agentgrid report` prints. */
export function JobView({ session: { id, job, activity } }: { session: Session }) {
  const { result, error } = useFetch("GET /sessions/{id}/report", { id }, `${job}/${activity?.revision}`);
  return (
    <div class="activity-scroll">
      {error && <ErrorMessage error={error} />}
      {result && (
        <div class="report">
          <Section title={messages.outcome}>
            <strong>{jobStatusLabels[result.status]}</strong>
            <FailureReason report={result} />
          </Section>
          <TextSection
            title={messages.finalMessage}
            texts={result.final_message === null ? [] : [result.final_message]}
          />
          <TextSection title={messages.filesChanged} texts={result.files_changed} isCode />
          <CommandSection commands={result.commands} />
        </div>
      )}
    </div>
  );
}

function FailureReason({ report: { shortfall, reason } }: { report: JobReport }) {
  return (
    reason && (
      <p class="prose">
        {shortfall && failureReasonLabels?.[shortfall]}
        <span class="details-text" lang="en">
          <InlineCodeText text={formatSentence(reason)} />
        </span>
      </p>
    )
  );
}

/** Lists the jobs that `parent` has started. A click opens a job's report. */
export function JobList({ parent }: { parent: Session }) {
  const jobs = sessions.value.filter((session) => session.job && session.parent === parent.id);
  return jobs.length === 0 ? null : (
    <div class="report">
      <Section title={messages.jobs}>
        <div class="delegations">
          {jobs.map((session) => (
            <JobRow key={session.id} session={session} status={session.job ?? "running"} />
          ))}
        </div>
      </Section>
    </div>
  );
}

function JobRow({ session, status }: { session: Session; status: JobStatus }) {
  return (
    <div class="delegation">
      <button type="button" class="row" style={{ "--depth": 0 }} onClick={() => openActivity(session.id, "job")}>
        <Workflow />
        <span class="grow">
          {session.name} <span class="muted">{getSessionAgentLabel(session)}</span>
        </span>
        <FlagChips session={session} />
        <span class="activity-aside">{jobStatusLabels[status]}</span>
      </button>
    </div>
  );
}
