import {
  ArrowLeft,
  ArrowRight,
  CircleStop,
  Info,
  Maximize2,
  Minimize2,
  Pencil,
  Search,
  SquareCheck,
  SquareTerminal,
  Stethoscope,
  Terminal,
  Trash2,
} from "lucide-preact";
import { activityLabels } from "../activity/messages";
import { saveDiagnostics } from "../activity/open";
import type { Session } from "../api/types";
import { togglePromptTarget } from "../prompt/targets";
import { getResumeAction, getRunSetupAction, getSkipSetupAction, getSuspendAction } from "../resume/actions";
import { AttachDialog, ExplainDialog, StopDialog } from "../sessions/dialogs";
import { openFind } from "../terminal/commands";
import { openDialog } from "../ui/Dialog";
import type { Action } from "../ui/Menu";
import { openPanel } from "../view/panel";
import { findAdjacentSession, moveTile, renamingSessionId, toggleZoom, zoomedSessionId } from "../view/tiles";
import { workLabels } from "../work/messages";
import { RemoveDialog } from "../work/RemoveDialog";
import { openShellIn } from "../work/shell";
import { commandLabels } from "./messages";
import { panels } from "./panels";

export const TILE_SHORTCUT_KEYS = { zoom: "z", select: "x", find: "f", rename: "r", explain: "e", menu: "m" };

/** Returns the actions of one tile, for its menu, the palette and shortcuts. */
export function getTileActions(session: Session): Action[] {
  const { id, tmux_attach } = session;
  const isZoomed = zoomedSessionId.value === id;
  const previous = findAdjacentSession(id, "ArrowLeft");
  const next = findAdjacentSession(id, "ArrowRight");
  const startRename = () => {
    renamingSessionId.value = id;
  };
  const actions: (Action | false | undefined)[] = [
    {
      label: isZoomed ? commandLabels.unzoom : commandLabels.zoom,
      icon: isZoomed ? Minimize2 : Maximize2,
      key: TILE_SHORTCUT_KEYS.zoom,
      run: () => toggleZoom(id),
    },
    ...panels.map(
      ({ key, label, icon, isAvailable }) =>
        isAvailable(session) && { key, label, icon, run: () => openPanel(id, key) },
    ),
    {
      label: commandLabels.select,
      icon: SquareCheck,
      key: TILE_SHORTCUT_KEYS.select,
      run: () => togglePromptTarget(id),
    },
    { label: commandLabels.find, icon: Search, key: TILE_SHORTCUT_KEYS.find, run: () => openFind(id) },
    { label: workLabels.shell, icon: Terminal, run: () => openShellIn(session) },
    { label: commandLabels.rename, icon: Pencil, key: TILE_SHORTCUT_KEYS.rename, startsGroup: true, run: startRename },
    previous && { label: commandLabels.earlier, icon: ArrowLeft, run: () => moveTile(id, previous.id) },
    next && { label: commandLabels.later, icon: ArrowRight, run: () => moveTile(id, next.id) },
    {
      label: commandLabels.explain,
      icon: Info,
      key: TILE_SHORTCUT_KEYS.explain,
      startsGroup: true,
      run: () => openDialog(<ExplainDialog initialSession={session} />),
    },
    { label: activityLabels.diagnostics, icon: Stethoscope, run: () => saveDiagnostics(session) },
    !!tmux_attach && {
      label: commandLabels.attach,
      icon: SquareTerminal,
      run: () => openDialog(<AttachDialog command={tmux_attach} />),
    },
  ];
  return [...actions.filter((action) => !!action), ...getLifecycleActions(session)];
}

function getLifecycleActions(session: Session): Action[] {
  const actions: (Action | false)[] = [
    getResumeAction(session),
    getSkipSetupAction(session),
    getRunSetupAction(session),
    getSuspendAction(session),
    (session.live || session.state === "starting") && {
      label: commandLabels.stop,
      icon: CircleStop,
      run: () => openDialog(<StopDialog session={session} />),
    },
    { label: commandLabels.remove, icon: Trash2, run: () => openDialog(<RemoveDialog session={session} />) },
  ];
  return actions.filter((action) => !!action).map((action, index) => ({ ...action, startsGroup: index === 0 }));
}
