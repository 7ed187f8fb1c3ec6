import { Ellipsis, GitBranch, Maximize2, Minimize2 } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { FlagBadge } from "../activity/Flags";
import { JobBadge } from "../activity/JobBadge";
import { MissingBadge } from "../activity/MissingBadge";
import { callApi } from "../api/http";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { isImeEvent } from "../browser/ime";
import { commandLabels } from "../commands/messages";
import { getTileActions } from "../commands/tileActions";
import { HostBadge } from "../hosts/badges";
import { togglePromptTarget } from "../prompt/targets";
import { AttachDialog } from "../sessions/dialogs";
import { getSessionAgentLabel } from "../sessions/messages";
import { StateBadge } from "../sessions/StateBadge";
import { formatRepositoryAndAgent, hasMultipleRepositories } from "../sessions/store";
import { openDialog } from "../ui/Dialog";
import { Form } from "../ui/Form";
import { IconButton } from "../ui/IconButton";
import { Menu } from "../ui/Menu";
import { showError } from "../ui/toast";
import { focusTile, renamingSessionId, toggleZoom } from "../view/tiles";
import { ChangesBadge } from "../work/ChangesBadge";

export const TILE_DRAG_TYPE = "application/x-agentgrid-tile";

const messages = defineMessages({
  en: { select: (name: string) => `Select ${name}`, name: "Session name" },
  ja: { select: (name) => `${name} を選択`, name: "セッション名" },
});

interface Props {
  session: Session;
  zoomed: boolean;
  selected: boolean;
}

export function TileHeader({ session, zoomed, selected }: Props) {
  const { id, name, branch, tmux_attach } = session;
  const renaming = renamingSessionId.value === id;

  const createHeaderHandler = (action: (id: string) => void) => (event: MouseEvent) => {
    if (!(event.target as Element).closest("button, input, [popover]")) action(id);
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions lint/a11y/useKeyWithClickEvents: each gesture also has a menu item or a shortcut
    <div
      class="tile-header"
      draggable={!renaming && !zoomed}
      onDragStart={(event) => event.dataTransfer?.setData(TILE_DRAG_TYPE, id)}
      onClick={createHeaderHandler(focusTile)}
      onDblClick={createHeaderHandler(toggleZoom)}
    >
      <input
        type="checkbox"
        class="tile-select"
        aria-label={messages.select(name)}
        title={commandLabels.select}
        checked={selected}
        onChange={() => togglePromptTarget(id)}
      />
      {renaming ? (
        <RenameField session={session} />
      ) : (
        <h2 title={[name, formatRepositoryAndAgent(session), branch].join("\n").trim()}>{name}</h2>
      )}
      <JobBadge session={session} />
      <HostBadge host={session.host} />
      <span class="tile-details">
        <span class="tile-origin">
          {hasMultipleRepositories.value ? formatRepositoryAndAgent(session) : getSessionAgentLabel(session)}
        </span>
        {branch && (
          <span
            class="tile-branch"
            title={`${branch}${session.base ? ` ← ${session.base}` : ""}\n${session.cwd}\nAGENTGRID_PORT=${session.port}`}
          >
            <GitBranch />
            <span>
              <bdi>{branch}</bdi>
            </span>
          </span>
        )}
      </span>
      {tmux_attach && (
        <button
          type="button"
          class="tile-tmux"
          title={tmux_attach}
          onClick={() => openDialog(<AttachDialog command={tmux_attach} />)}
        >
          tmux
        </button>
      )}
      <MissingBadge session={session} />
      <FlagBadge session={session} />
      <ChangesBadge session={session} />
      <StateBadge session={session} />
      <IconButton
        class="tile-zoom"
        icon={zoomed ? Minimize2 : Maximize2}
        label={zoomed ? commandLabels.unzoom : commandLabels.zoom}
        onClick={() => toggleZoom(id)}
      />
      <Menu class="icon-button" label={commandLabels.sessionMenu} actions={() => getTileActions(session)}>
        <Ellipsis />
      </Menu>
    </div>
  );
}

/** Saves on Enter or blur. A name that the server rejects stays in the input. */
export function RenameField({ session }: { session: Session }) {
  const [name, setName] = useState(session.name);
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, []);

  function finishRename() {
    if (renamingSessionId.value !== session.id) return;
    renamingSessionId.value = null;
    if (document.activeElement === input.current) focusTile(session.id);
  }

  function saveName() {
    if (renamingSessionId.value !== session.id) return;
    if (name === session.name) finishRename();
    else callApi("PATCH /sessions/{id}", { id: session.id, body: { name } }).then(finishRename, showError);
  }

  return (
    <Form class="tile-rename" onSubmit={saveName}>
      <input
        ref={input}
        type="text"
        aria-label={messages.name}
        value={name}
        onInput={(event) => setName(event.currentTarget.value)}
        onKeyDown={(event) => event.key === "Escape" && !isImeEvent(event) && finishRename()}
        onBlur={saveName}
      />
    </Form>
  );
}
