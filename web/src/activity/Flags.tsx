import "./badges.css";
import { computed } from "@preact/signals";
import { Flag as FlagIcon, Stethoscope } from "lucide-preact";
import type { EntryRef, Flag, FlagKind, Session } from "../api/types";
import { sessions } from "../sessions/store";
import { IconButton } from "../ui/IconButton";
import { MissingChip } from "./MissingBadge";
import { activityLabels, describeFlag, flagLabels } from "./messages";
import { openActivity, saveDiagnostics } from "./open";

export const flaggedSessions = computed(() => sessions.value.filter((session) => session.activity?.flags.length));

export function FlagChip({ kind }: { kind: FlagKind }) {
  return (
    <span class="flag-chip">
      <FlagIcon />
      {flagLabels[kind]}
    </span>
  );
}

export function FlagChips({ session: { activity, missing } }: { session: Session }) {
  const kinds = [...new Set(activity?.flags.map(({ kind }) => kind))];
  return kinds.length === 0 && !missing ? null : (
    <span class="flag-chips">
      {missing && <MissingChip missing={missing} />}
      {kinds.map((kind) => (
        <FlagChip key={kind} kind={kind} />
      ))}
    </span>
  );
}

/** The number of flagged sessions, for the inbox button, whose own count covers only waiting sessions. */
export function FlagCount() {
  const count = flaggedSessions.value.length;
  return count === 0 ? null : (
    <b class="flag-chip flag-count">
      <FlagIcon role="img" aria-label={activityLabels.flags} />
      {count}
    </b>
  );
}

/** Shows the first flag in a tile's header. A click opens its timeline entry. */
export function FlagBadge({ session: { id, activity } }: { session: Session }) {
  const flags = activity?.flags ?? [];
  const [firstFlag] = flags;
  if (!firstFlag) return null;
  return (
    <button
      type="button"
      class="flag-chip flag-badge"
      aria-label={`${activityLabels.flags}: ${flags.map(({ kind }) => flagLabels[kind]).join(", ")}`}
      title={flags.map((flag) => `${describeFlag(flag)}${flag.subject && `: ${flag.subject}`}`).join("\n")}
      onClick={() => openActivity(id, firstFlag.evidence)}
    >
      <FlagIcon />
      <span>
        {flagLabels[firstFlag.kind]} {flags.length > 1 && `+${flags.length - 1}`}
      </span>
    </button>
  );
}

export function FlagList({ flags, onShowEntry }: { flags: Flag[]; onShowEntry?: (entryRef: EntryRef) => void }) {
  return flags.map((flag) => (
    <button
      type="button"
      class="flag-row"
      key={`${flag.kind}/${flag.evidence.thread}`}
      disabled={!onShowEntry}
      onClick={() => onShowEntry?.(flag.evidence)}
    >
      <FlagChip kind={flag.kind} /> {flag.subagent !== null && <strong>{flag.subagent}</strong>}{" "}
      <span>
        {describeFlag(flag)}
        {flag.subject && ":"}
      </span>{" "}
      {flag.subject && <code>{flag.subject}</code>}
    </button>
  ));
}

export function InboxFlags() {
  return flaggedSessions.value.map((session) => (
    <section key={session.id} class="inbox-flags" aria-label={`${activityLabels.flags}: ${session.name}`}>
      <div>
        <h3 class="grow">{session.name}</h3>
        <IconButton icon={Stethoscope} label={activityLabels.diagnostics} onClick={() => saveDiagnostics(session)} />
      </div>
      <FlagList flags={session.activity?.flags ?? []} onShowEntry={(entryRef) => openActivity(session.id, entryRef)} />
    </section>
  ));
}
