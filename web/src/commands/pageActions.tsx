import { Command, Hand, Inbox, Keyboard, MessageSquare, Plus } from "lucide-preact";
import { closeInbox, openInbox } from "../inbox/Inbox";
import { openLaunchDialog } from "../launch/LaunchDialog";
import { openPrompt } from "../prompt/targets";
import { waitingSessions } from "../sessions/store";
import { openDialog } from "../ui/Dialog";
import type { Action } from "../ui/Menu";
import { showWarning } from "../ui/toast";
import { openTerminal } from "../view/panel";
import { focusedSession } from "../view/tiles";
import { Help } from "./Help";
import { commandLabels } from "./messages";
import { Palette } from "./Palette";

/** Opens the session that has waited longest, or the second longest if that one already has the focus. */
function jumpToWaiting() {
  const [longestWaiting, secondLongestWaiting] = waitingSessions.value;
  if (!longestWaiting) return showWarning(commandLabels.nobodyWaiting);
  openTerminal(
    (longestWaiting === focusedSession.value && secondLongestWaiting ? secondLongestWaiting : longestWaiting).id,
  );
}

const isFocusInInbox = () => document.activeElement?.closest(".inbox");

export const pageActions = {
  jump: { label: commandLabels.jump, icon: Hand, key: "j", run: jumpToWaiting },
  inbox: {
    label: commandLabels.inbox,
    icon: Inbox,
    key: "i",
    run: () => (isFocusInInbox() ? closeInbox() : openInbox()),
  },
  launch: { label: commandLabels.launch, icon: Plus, key: "c", run: () => openLaunchDialog() },
  prompt: {
    label: commandLabels.prompt,
    icon: MessageSquare,
    key: "p",
    run: () => openPrompt(focusedSession.value?.id),
  },
  palette: { label: commandLabels.palette, icon: Command, key: "k", run: openPalette },
  help: { label: commandLabels.help, icon: Keyboard, key: "?", run: openHelp },
} satisfies Record<string, Action>;

function openPalette(): void {
  const actions = Object.values(pageActions).filter((action) => action !== pageActions.palette);
  openDialog(<Palette pageActions={actions} />);
}

function openHelp(): void {
  openDialog(<Help pageActions={Object.values(pageActions)} />);
}
