import "./toolbar.css";
import { Inbox, Plus, Settings2, Unplug, VolumeX } from "lucide-preact";
import { FlagCount } from "../activity/Flags";
import { soundAllowed, soundOn } from "../alerts/sound";
import { stream } from "../api/stream";
import { defineMessages } from "../browser/i18n";
import { commandLabels } from "../commands/messages";
import { pageActions } from "../commands/pageActions";
import { getSettingsActions } from "../commands/settingsActions";
import { HostWarning } from "../hosts/badges";
import { closeInbox, inboxOpen, openInbox } from "../inbox/Inbox";
import { PromptBox } from "../prompt/PromptBox";
import { promptOpen } from "../prompt/targets";
import { ResumeAllButton } from "../resume/Buttons";
import { sessionsLoaded, waitingSessions } from "../sessions/store";
import { IconButton } from "../ui/IconButton";
import { InlineCodeText } from "../ui/InlineCodeText";
import { LEADER_KEY } from "../ui/Keys";
import { Logo } from "../ui/Logo";
import { Menu } from "../ui/Menu";
import { Filters } from "./Filters";
import { UnreadableWarning } from "./UnreadableWarning";

const messages = defineMessages({
  en: {
    blocked: "Sound is blocked",
    allow: "Click to allow sound",
    offline: "Reconnecting; states may be out of date",
    offlineHint: "If the server has ended, run `agentgrid serve`. Agents keep running without it.",
    connecting: "Connecting to the server",
  },
  ja: {
    blocked: "サウンドを許可",
    allow: "クリックしてサウンドを有効にする",
    offline: "再接続中（状態は古い可能性があります）",
    offlineHint:
      "サーバーが終了している場合は `agentgrid serve` を実行してください。エージェントはサーバーなしでも動き続けます。",
    connecting: "サーバーに接続中",
  },
});

const formatTooltip = ({ label, key }: { label: string; key: string }) =>
  `${label} (${LEADER_KEY} ${key.toUpperCase()})`;

export function Toolbar() {
  const { inbox, launch } = pageActions;
  const waitingCount = waitingSessions.value.length;
  return (
    <header class="toolbar">
      <h1>
        <Logo />
        <span>agentgrid</span>
      </h1>
      {promptOpen.value ? <PromptBox /> : <Filters />}
      <ConnectionStatus />
      {!promptOpen.value && <ToolbarActions />}
      <button
        type="button"
        class={`button ${waitingCount > 0 ? "has-requests" : ""}`}
        title={formatTooltip(inbox)}
        aria-expanded={inboxOpen.value}
        onClick={() => (inboxOpen.value ? closeInbox() : openInbox())}
      >
        <Inbox />
        <span>{inbox.label}</span> <b>{waitingCount}</b>
        <FlagCount />
      </button>
      <button type="button" class="button" title={formatTooltip(launch)} onClick={launch.run}>
        <Plus />
        <span>{launch.label}</span>
      </button>
    </header>
  );
}

/** The prompt box replaces these actions and the filters, so that it neither covers nor resizes a tile. */
function ToolbarActions() {
  const { prompt, palette, help } = pageActions;
  return (
    <>
      {stream.status.value === "open" && soundOn.value && soundAllowed.value === false && (
        // Any click unblocks audio, so this button needs no handler.
        <button type="button" class="button muted" title={messages.allow}>
          <VolumeX />
          <span>{messages.blocked}</span>
        </button>
      )}
      <ResumeAllButton />
      {[prompt, palette].map((action) => (
        <IconButton
          key={action.key}
          icon={action.icon}
          label={action.label}
          title={formatTooltip(action)}
          onClick={action.run}
        />
      ))}
      <Menu
        class="icon-button"
        label={commandLabels.settings}
        actions={() => [...getSettingsActions(), { ...help, startsGroup: true }]}
      >
        <Settings2 />
      </Menu>
    </>
  );
}

export function ConnectionStatus() {
  return (
    <div role="status">
      {stream.status.value === "connecting" && (
        <span class="offline">
          <Unplug />
          <span>{sessionsLoaded.value ? messages.offline : messages.connecting}</span>
          <small class="offline-hint floating prose">
            <InlineCodeText text={messages.offlineHint} />
          </small>
        </span>
      )}
      {stream.status.value === "open" && <HostWarning />}
      {stream.status.value === "open" && <UnreadableWarning />}
    </div>
  );
}
