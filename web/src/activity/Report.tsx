import "./report.css";
import { useState } from "preact/hooks";
import type { ApiCallError } from "../api/http";
import type { Delegation, DelegationReport, EntryRef, PluginJob, SessionId } from "../api/types";
import { ErrorMessage } from "../ui/ErrorMessage";
import { Progress } from "../ui/Progress";
import { useFetch } from "../ui/requests";
import { FlagChip, FlagList } from "./Flags";
import { formatDuration, formatNumber, formatPercent } from "./messages";
import { METRIC_NAMES, messages } from "./reportMessages";
import { CommandSection, Section, TextSection } from "./reportSections";
import { Statistics } from "./Statistics";
import { flattenTree, StatusIcon } from "./ThreadTree";

const DELEGATIONS_PER_PAGE = 100;

interface ReportContext {
  /** What the report covers: session `id`, or the transcripts in the directory `query.from`, or else all sessions. */
  source: { id: SessionId } | { query: { from?: string } };
  /** Undefined if no timeline is available. */
  onShowEntry?: (entryRef: EntryRef) => void;
}

export function DelegationReportView({
  result,
  error,
  ...context
}: ReportContext & { result?: DelegationReport; error?: ApiCallError }) {
  const [visibleCount, setVisibleCount] = useState(DELEGATIONS_PER_PAGE);
  if (error) return <ErrorMessage error={error} />;
  if (!result) return <Progress text={messages.reading} />;
  const { delegations, summary } = result;
  const { count, flagged, share_returned, plugin_jobs, skipped_lines, unreadable } = summary;
  const rows = flattenTree(
    delegations,
    ({ agent_id }) => agent_id,
    ({ parent_agent_id }) => parent_agent_id,
  );
  const delegationSection = (
    <Section title={messages.delegations}>
      <div class="delegations">
        {rows.slice(0, visibleCount).map(([delegation, depth]) => (
          <DelegationRow key={delegation.agent_id} delegation={delegation} depth={depth} {...context} />
        ))}
      </div>
      {count > visibleCount && (
        <button type="button" class="button muted" onClick={() => setVisibleCount(visibleCount + DELEGATIONS_PER_PAGE)}>
          {messages.more(Math.min(DELEGATIONS_PER_PAGE, count - visibleCount))}
        </button>
      )}
    </Section>
  );
  // In one session's report, a plugin that was used is shown even without jobs, since their absence indicates a fault.
  const usedPlugins = "id" in context.source ? delegations.flatMap(({ plugin }) => plugin ?? []) : [];
  const plugins = new Set([...usedPlugins, ...plugin_jobs.map(({ plugin }) => plugin)]);
  return (
    <div class="report">
      {count === 0 ? (
        <p class="activity-note">{messages.none}</p>
      ) : (
        <>
          <dl class="metrics">
            <MetricItem label={messages.delegations} value={formatNumber(count)} />
            <MetricItem label={messages.flagged} value={formatNumber(flagged)} />
            {share_returned !== null && <MetricItem label={messages.share} value={formatPercent(share_returned)} />}
          </dl>
          {context.onShowEntry && delegationSection}
          {(count > 1 || !context.onShowEntry) && <Statistics summary={summary} />}
          {!context.onShowEntry && delegationSection}
        </>
      )}
      {[...plugins].map((plugin) => (
        <PluginSection key={plugin} plugin={plugin} jobs={plugin_jobs.filter((job) => job.plugin === plugin)} />
      ))}
      {unreadable.length > 0 && <TextSection title={messages.unreadable} texts={unreadable} isCode />}
      {skipped_lines > 0 && <p class="muted">{messages.skipped(skipped_lines)}</p>}
    </div>
  );
}

function MetricItem({ label, value }: { label: string; value: string }) {
  return (
    <div>
      <dt>{label}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function DelegationRow({ delegation, depth, ...context }: ReportContext & { delegation: Delegation; depth: number }) {
  const [open, setOpen] = useState(false);
  const { description, status, agent_type, background, flags, duration_ms } = delegation;
  return (
    <details class="delegation" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary class="row" style={{ "--depth": depth }}>
        <StatusIcon status={status} />
        <span class="grow">
          {description}{" "}
          <span class="muted">
            {agent_type} · {background ? messages.background : messages.foreground}
          </span>
        </span>
        {flags.map((kind) => (
          <FlagChip key={kind} kind={kind} />
        ))}
        <span class="activity-aside">{formatDuration(duration_ms)}</span>
      </summary>
      {open && <DelegationDetail delegation={delegation} {...context} />}
    </details>
  );
}

function PluginSection({ plugin, jobs }: { plugin: string; jobs: PluginJob[] }) {
  return (
    <Section title={messages.pluginJobs(plugin)}>
      {jobs.length === 0 && <p class="muted">{messages.noPluginJobs}</p>}
      {jobs.map(({ id, title, status, error }) => (
        <p key={id}>
          <code>{id}</code> <strong>{status}</strong> <span class="muted">{error ?? title}</span>
        </p>
      ))}
    </Section>
  );
}

function DelegationDetail({ delegation, source, onShowEntry }: ReportContext & { delegation: Delegation }) {
  const { agent_id, duration_ms, status } = delegation;
  const route = "id" in source ? "GET /sessions/{id}/delegations/{agent}" : "GET /delegations/{agent}";
  const { result, error } = useFetch(route, { ...source, agent: agent_id }, `${duration_ms}/${status}`);
  return (
    <div class="delegation-detail">
      <dl class="metrics">
        {METRIC_NAMES.map((metricName) => (
          <MetricItem key={metricName} label={messages[metricName]} value={formatNumber(delegation[metricName])} />
        ))}
      </dl>
      {error && <ErrorMessage error={error} />}
      {result && (
        <>
          <FlagList flags={result.flags} onShowEntry={onShowEntry} />
          <div class="side-by-side">
            <div>
              <TextSection title={messages.instruction} texts={[result.instruction]} />
              <TextSection title={messages.report} texts={result.reports} />
              <TextSection title={messages.unseen} texts={result.unseen} />
            </div>
            <div>
              <CommandSection
                commands={result.commands}
                onShowEntry={onShowEntry && ((entry) => onShowEntry({ thread: agent_id, entry }))}
              />
              <TextSection title={messages.filesChanged} texts={result.files_changed} isCode />
              <TextSection title={messages.filesRead} texts={result.files_read} isCode />
            </div>
          </div>
        </>
      )}
    </div>
  );
}
