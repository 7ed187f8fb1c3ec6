import "./home.css";
import { Bell, Plus, Settings2 } from "lucide-preact";
import { FlagChips } from "../activity/Flags";
import { pushOn, togglePush } from "../alerts/push";
import type { Session, State } from "../api/types";
import { commandLabels } from "../commands/messages";
import { pageActions } from "../commands/pageActions";
import { getSettingsActions } from "../commands/settingsActions";
import { EmptyState } from "../grid/EmptyState";
import { getStatusReason } from "../grid/reason";
import { SessionSummary } from "../grid/StatusLine";
import { HostBadge } from "../hosts/badges";
import { Inbox } from "../inbox/Inbox";
import { ResumeAllButton } from "../resume/Buttons";
import { Question } from "../sessions/Question";
import { StateBadge } from "../sessions/StateBadge";
import { formatRepositoryAndAgent, sessions, sessionsLoaded } from "../sessions/store";
import { ConnectionStatus } from "../toolbar/Toolbar";
import { Logo } from "../ui/Logo";
import { Menu } from "../ui/Menu";
import { focusTile } from "../view/tiles";
import { ChangeIndicators, hasChanges } from "../work/ChangesBadge";
import { messages } from "./messages";

/** Stopped sessions sort last. Other rows keep the grid's order, so that they do not move during a tap. */
const getSortRank = (state: State) => Number(state === "stopped");

/** The session list. `isCovered` is true while a session's screen is shown over it. */
export function Home({ isCovered }: { isCovered: boolean }) {
  const rows = sessions.value.toSorted((a, b) => getSortRank(a.state) - getSortRank(b.state));
  return (
    <div class="phone-home" inert={isCovered} data-covered={isCovered}>
      <header class="phone-bar">
        <h1>
          <Logo />
          agentgrid
        </h1>
        {!pushOn.value && (
          <button type="button" class="chip" onClick={togglePush}>
            <Bell />
            {messages.notify}
          </button>
        )}
        <Menu class="icon-button" label={commandLabels.settings} actions={getSettingsActions}>
          <Settings2 />
        </Menu>
      </header>
      <ConnectionStatus />
      <main>
        {sessionsLoaded.value && rows.length === 0 && <EmptyState />}
        {rows.length > 0 && (
          <>
            <Inbox />
            <nav class="phone-list" aria-label={messages.sessions}>
              <h2>{messages.sessions}</h2>
              <div>
                {rows.map((session) => (
                  <SessionRow key={session.id} session={session} />
                ))}
              </div>
            </nav>
          </>
        )}
      </main>
      <footer>
        <ResumeAllButton />
        <button type="button" class="button" onClick={pageActions.launch.run}>
          <Plus />
          {pageActions.launch.label}
        </button>
      </footer>
    </div>
  );
}

export const formatHostRepositoryAndAgent = (session: Session) =>
  [session.host, formatRepositoryAndAgent(session)].filter(Boolean).join(" · ");

function SessionRow({ session }: { session: Session }) {
  const { id, name, state, request, work } = session;
  const hasSummary = getStatusReason(session) || session.last_prompt || session.last_reply;
  return (
    <button type="button" class={`phone-row state-${state}`} onClick={() => focusTile(id)}>
      <span class="phone-row-line">
        <strong class="grow">{name}</strong>
        <StateBadge session={session} />
      </span>
      {request ? <Question request={request} /> : hasSummary && <SessionSummary session={session} />}
      <span class="phone-row-line muted">
        <HostBadge host={session.host} />
        <span class="grow">{formatRepositoryAndAgent(session)}</span>
        <FlagChips session={session} />
        {hasChanges(work) && <ChangeIndicators work={work} />}
      </span>
    </button>
  );
}
