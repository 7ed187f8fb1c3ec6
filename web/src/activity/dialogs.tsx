import "./activity.css";
import { useState } from "preact/hooks";
import type { SearchHit } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { UnreachableHostsNotice } from "../hosts/badges";
import { Dialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { useFetch } from "../ui/requests";
import { activityLabels, formatRemovedSessionName } from "./messages";
import { DelegationReportView } from "./Report";
import { Timeline } from "./Timeline";
import type { TimelineTarget } from "./timelineTarget";

const messages = defineMessages({
  en: { directory: "Directory of logs", hint: "All sessions, or a directory such as ~/.claude/projects", read: "Read" },
  ja: {
    directory: "ログのディレクトリ",
    hint: "すべてのセッション、または ~/.claude/projects などのディレクトリ",
    read: "読み込む",
  },
});

/** The timeline of a session that was removed. */
export function RemovedTimelineDialog({ hit }: { hit: SearchHit }) {
  const [target, setTarget] = useState<TimelineTarget>(hit.place);
  return (
    <Dialog title={formatRemovedSessionName(hit.name)} class="wide activity-dialog">
      <div class="activity">
        <Timeline id={hit.session} target={target} onNavigate={setTarget} />
      </div>
    </Dialog>
  );
}

/** Reports on the sub-agents of all sessions, or of the transcripts in a directory that the user enters. */
export function DelegationReportDialog() {
  const [directoryInput, setDirectoryInput] = useState("");
  // `from` is the directory of transcripts. If it is undefined, the report covers all sessions.
  const [reportQuery, setReportQuery] = useState<{ from?: string }>({});
  // The last argument is the refetch key. Each submit creates a new object, so it also rereads the same directory.
  const report = useFetch("GET /delegations", { query: reportQuery }, reportQuery);
  return (
    <Dialog title={activityLabels.report} class="wide activity-dialog">
      <Form class="report-source" onSubmit={() => setReportQuery({ from: directoryInput.trim() || undefined })}>
        <input
          type="text"
          autofocus
          spellcheck={false}
          aria-label={messages.directory}
          placeholder={messages.hint}
          value={directoryInput}
          onInput={(event) => setDirectoryInput(event.currentTarget.value)}
        />
        <button type="submit" class="button">
          {messages.read}
        </button>
      </Form>
      <div class="activity-scroll">
        <UnreachableHostsNotice route="GET /delegations" />
        <DelegationReportView {...report} source={{ query: reportQuery }} />
      </div>
    </Dialog>
  );
}
