import "./activity.css";
import { Stethoscope } from "lucide-preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { EntryRef, Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { IconButton } from "../ui/IconButton";
import { useFetch } from "../ui/requests";
import { Gauge, getMetrics } from "./ActivityMetrics";
import { FlagList } from "./Flags";
import { JobList, JobView } from "./JobView";
import { activityLabels } from "./messages";
import { pendingNavigation, saveDiagnostics } from "./open";
import { DelegationReportView } from "./Report";
import { Timeline } from "./Timeline";
import type { TimelineTarget } from "./timelineTarget";

const messages = defineMessages({
  en: { timeline: "Timeline", delegations: "Delegations", job: "Job report" },
  ja: { timeline: "タイムライン", delegations: "委任", job: "ジョブの報告" },
});

type View = keyof typeof messages;

export function ActivityPanel({ session }: { session: Session }) {
  const { id, activity, state } = session;
  const [view, setView] = useState<View>("timeline");
  const [target, setTarget] = useState<TimelineTarget>({});
  const views: View[] = session.job ? ["timeline", "delegations", "job"] : ["timeline", "delegations"];
  const refetchKey = `${activity?.revision}/${state}/${session.flags}`;
  const report = useFetch("GET /sessions/{id}/delegations", view === "delegations" ? { id } : null, refetchKey);

  function showEntry(entryRef: EntryRef) {
    setView("timeline");
    setTarget({ ...entryRef });
  }

  const navigation = pendingNavigation.value;
  useLayoutEffect(() => {
    if (navigation?.id !== id) return;
    pendingNavigation.value = null;
    if (navigation.destination === "job") setView("job");
    else showEntry(navigation.destination);
  }, [navigation, id]);

  return (
    <div class="activity">
      {activity && (
        <dl class="metrics">
          {getMetrics(activity).map(({ label, value, detail, fill }) => (
            <div key={label} title={detail}>
              <dt>{label}</dt>
              <dd>
                {value}
                <Gauge fill={fill} />
              </dd>
            </div>
          ))}
        </dl>
      )}
      <div class="activity-flags">
        <FlagList flags={activity?.flags ?? []} onShowEntry={showEntry} />
      </div>
      <div class="activity-views">
        {views.map((name) => (
          <button type="button" key={name} class="filter" aria-pressed={view === name} onClick={() => setView(name)}>
            {messages[name]}
          </button>
        ))}
        <IconButton icon={Stethoscope} label={activityLabels.diagnostics} onClick={() => saveDiagnostics(session)} />
      </div>
      {view === "timeline" && <Timeline id={id} refetchKey={refetchKey} target={target} onNavigate={setTarget} />}
      {view === "job" && <JobView session={session} />}
      {view === "delegations" && (
        <div class="activity-scroll">
          <JobList parent={session} />
          <DelegationReportView {...report} source={{ id }} onShowEntry={showEntry} />
        </div>
      )}
    </div>
  );
}
