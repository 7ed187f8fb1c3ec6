import { FlagChips } from "../activity/Flags";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { HostBadge } from "../hosts/badges";
import { Question } from "../sessions/Question";
import { StateBadge } from "../sessions/StateBadge";
import { formatRepositoryAndAgent } from "../sessions/store";
import { focusTile, visibleSessions, zoomedSessionId } from "../view/tiles";
import { ChangeIndicators, hasChanges } from "../work/ChangesBadge";
import { getStatusReason } from "./reason";
import { MessagePreview, StatusReason } from "./StatusLine";

const messages = defineMessages({ en: { sessions: "Sessions" }, ja: { sessions: "セッション" } });

/** Lists the sessions while one is zoomed. */
export function SessionSidebar() {
  return (
    <nav class="session-sidebar" aria-label={messages.sessions}>
      {visibleSessions.value.map((session) => (
        <SidebarEntry key={session.id} session={session} isZoomed={session.id === zoomedSessionId.value} />
      ))}
    </nav>
  );
}

const scrollIntoView = (entry: HTMLElement | null) => entry?.scrollIntoView({ block: "nearest" });

function SidebarEntry({ session, isZoomed }: { session: Session; isZoomed: boolean }) {
  const reason = getStatusReason(session);
  return (
    <button
      type="button"
      ref={isZoomed ? scrollIntoView : null}
      class={`session-sidebar-entry state-${session.state}`}
      aria-current={isZoomed}
      onClick={() => focusTile(session.id)}
    >
      <span class="session-sidebar-title">
        <strong>{session.name}</strong>
        <StateBadge session={session} />
      </span>
      {session.request && <Question request={session.request} />}
      {reason && <StatusReason text={reason} />}
      {session.last_prompt && <MessagePreview kind="prompt" text={session.last_prompt} />}
      {session.last_reply && <MessagePreview kind="reply" text={session.last_reply} />}
      <span class="work-badges">
        <HostBadge host={session.host} />
        <span class="grow">{formatRepositoryAndAgent(session)}</span>
        <FlagChips session={session} />
        {hasChanges(session.work) && <ChangeIndicators work={session.work} />}
      </span>
    </button>
  );
}
