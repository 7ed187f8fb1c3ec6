import "./session.css";
import { ChevronLeft, Ellipsis } from "lucide-preact";
import { useLayoutEffect } from "preact/hooks";
import { MissingBadge } from "../activity/MissingBadge";
import type { Session } from "../api/types";
import { commandLabels } from "../commands/messages";
import { panels } from "../commands/panels";
import { getTileActions } from "../commands/tileActions";
import { PanelBody } from "../grid/Panel";
import { StatusLine } from "../grid/StatusLine";
import { RenameField } from "../grid/TileHeader";
import { RequestCard } from "../inbox/RequestCard";
import { StateBadge } from "../sessions/StateBadge";
import { waitingSessions } from "../sessions/store";
import { TerminalView } from "../terminal/TerminalView";
import { ConnectionStatus } from "../toolbar/Toolbar";
import { Menu } from "../ui/Menu";
import { openPanelKey } from "../view/panel";
import { clearTileFocus, isFocusedTileInView, renamingSessionId } from "../view/tiles";
import { LineCounts } from "../work/ChangesBadge";
import { CHANGES_PANEL_KEY } from "../work/messages";
import { Composer } from "./Composer";
import { formatHostRepositoryAndAgent } from "./Home";
import { KeyRow } from "./KeyRow";
import { messages } from "./messages";
import { ReflowedView } from "./ReflowedView";

/** Menu actions that have a tab on this screen, or that need the grid or a keyboard. */
const HIDDEN_ACTION_LABELS = [
  ...panels.map(({ label }) => label),
  ...(["unzoom", "select", "find", "earlier", "later"] as const).map((name) => commandLabels[name]),
];

export function SessionScreen({ session }: { session: Session }) {
  const { id, name, state, work } = session;
  useLayoutEffect(() => {
    isFocusedTileInView.value = true;
  }, []);
  const availablePanels = panels.filter((kind) => kind.isAvailable(session));
  const panel = availablePanels.find(({ key }) => key === openPanelKey.value);
  const otherWaitingCount = waitingSessions.value.filter((other) => other.id !== id).length;
  return (
    <section class={`phone-session state-${state}`} aria-label={name} data-session={id} data-state={state}>
      <header class="phone-bar">
        <button type="button" class="icon-button phone-back" aria-label={messages.back} onClick={clearTileFocus}>
          <ChevronLeft />
          {otherWaitingCount > 0 && <b title={messages.others(otherWaitingCount)}>{otherWaitingCount}</b>}
        </button>
        <div class="phone-title">
          {renamingSessionId.value === id ? <RenameField session={session} /> : <h2 class="grow">{name}</h2>}
          <p class="grow muted">{formatHostRepositoryAndAgent(session)}</p>
        </div>
        <MissingBadge session={session} />
        <StateBadge session={session} />
        <Menu
          class="icon-button"
          label={commandLabels.sessionMenu}
          actions={() => getTileActions(session).filter(({ label }) => !HIDDEN_ACTION_LABELS.includes(label))}
        >
          <Ellipsis />
        </Menu>
      </header>
      {availablePanels.length > 0 && (
        <div class="phone-tabs" role="tablist">
          {[{ key: null, label: messages.terminal }, ...availablePanels].map(({ key, label }) => (
            <button
              type="button"
              role="tab"
              key={label}
              aria-selected={key === (panel?.key ?? null)}
              onClick={() => {
                openPanelKey.value = key;
              }}
            >
              {label}
              {key === CHANGES_PANEL_KEY && work && work.files > 0 && <LineCounts {...work} />}
            </button>
          ))}
        </div>
      )}
      <ConnectionStatus />
      {panel ? <PanelBody key={panel.key} kind={panel} session={session} /> : <TerminalTab session={session} />}
    </section>
  );
}

function TerminalTab({ session }: { session: Session }) {
  const { request, live } = session;
  // A request without choices is answered with keys, so its card is omitted to give the terminal more height.
  const hasChoices = request && request.choices.length > 0;
  return (
    <>
      <div class="phone-terminal">
        <TerminalView session={session} focused={false}>
          {(pane) => <ReflowedView pane={pane} />}
        </TerminalView>
      </div>
      {hasChoices && (
        <div class="phone-request" key={request.id}>
          <RequestCard session={{ ...session, request }} answered={false} layoutKey={`${request.body.length}`} />
        </div>
      )}
      {(!request || session.queued_prompt !== null) && (
        <StatusLine session={{ ...session, request: null }} layoutKey="" />
      )}
      {/* A new request does not shift the footer, so a tap aimed at Send cannot hit Enter. */}
      {(live || session.cause === "asleep") && (
        <footer class="phone-input">
          {live && <KeyRow id={session.id} />}
          <Composer session={session} />
        </footer>
      )}
    </>
  );
}
