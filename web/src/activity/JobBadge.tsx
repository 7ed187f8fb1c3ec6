import { Workflow } from "lucide-preact";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { findSession } from "../sessions/store";
import { jobStatusLabels } from "./messages";
import { openActivity } from "./open";

const messages = defineMessages({
  en: { job: "Job", of: (parent: string) => `Job of ${parent}` },
  ja: { job: "ジョブ", of: (parent) => `${parent} のジョブ` },
});

/** Shows the parent of a delegated session. A click opens the job report. */
export function JobBadge({ session: { id, job, parent } }: { session: Session }) {
  if (!job) return null;
  const name = findSession(parent)?.name ?? parent;
  const label = `${name ? messages.of(name) : messages.job}: ${jobStatusLabels[job]}`;
  return (
    <button type="button" class="job-badge" aria-label={label} title={label} onClick={() => openActivity(id, "job")}>
      <Workflow />
      <span class="grow">
        {name ?? messages.job}
        {job !== "running" && ` · ${jobStatusLabels[job]}`}
      </span>
    </button>
  );
}
