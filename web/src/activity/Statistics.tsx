import type { DelegationSummary } from "../api/types";
import { formatNumber, formatPercent } from "./messages";
import { METRIC_NAMES, messages } from "./reportMessages";
import { Section } from "./reportSections";

const STATISTIC_NAMES = ["total", "median", "p90", "max"] as const;

export function Statistics({ summary }: { summary: DelegationSummary }) {
  const maxCount = Math.max(...summary.distribution.map(({ count }) => count));
  return (
    <>
      <div class="side-by-side">
        <Table
          headers={["", ...STATISTIC_NAMES.map((name) => messages[name])]}
          rows={METRIC_NAMES.map((metricName) => [
            messages[metricName],
            ...STATISTIC_NAMES.map((name) => formatNumber(summary[metricName][name])),
          ])}
        />
        <Section title={messages.distribution}>
          <dl class="histogram">
            {summary.distribution.map(({ tool_calls, count }) => (
              <div key={tool_calls}>
                <dt>{tool_calls}</dt>
                <dd style={{ "--share": count / maxCount }}>{formatNumber(count)}</dd>
              </div>
            ))}
          </dl>
        </Section>
      </div>
      <Table
        headers={[
          messages.type,
          messages.count,
          messages.flagged,
          messages.medianCalls,
          messages.output_tokens,
          messages.returned,
        ]}
        rows={summary.by_type.map(({ agent_type, count, flagged, tool_calls, output_tokens, share_returned }) => [
          agent_type,
          ...[count, flagged, tool_calls.median, output_tokens.total].map((value) => formatNumber(value)),
          share_returned === null ? "" : formatPercent(share_returned),
        ])}
      />
    </>
  );
}

function Table({ headers, rows }: { headers: string[]; rows: string[][] }) {
  return (
    <table class="report-table">
      <thead>
        <tr>{headers.map((header) => (header ? <th key={header}>{header}</th> : <td key={header} />))}</tr>
      </thead>
      <tbody>
        {rows.map(([name, ...cells]) => (
          <tr key={name}>
            <th scope="row">{name}</th>
            {cells.map((cell, index) => (
              <td key={index}>{cell}</td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
