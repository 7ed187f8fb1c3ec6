import "./badges.css";
import { LogOut, SaveOff, WebhookOff } from "lucide-preact";
import type { MissingCapability, Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { RestartDialog } from "../resume/RestartDialog";
import { Dialog, openDialog } from "../ui/Dialog";
import { InlineCodeText } from "../ui/InlineCodeText";

const messages = defineMessages<Record<MissingCapability, { name: string; description?: string }>>({
  en: {
    no_hooks: {
      name: "No hooks",
      description: "The agent's hooks do not run, so its requests get no buttons. `agentgrid doctor` may say why.",
    },
    no_transcript: {
      name: "Not saved",
      description:
        "The agent writes no transcript, so this conversation cannot be resumed or searched. Check whether its settings or arguments turn saving off.",
    },
    no_login: { name: "Logged out" },
  },
  ja: {
    no_hooks: {
      name: "フックなし",
      description:
        "エージェントのフックが動作していないため、要求にボタンが表示されません。`agentgrid doctor` で原因を確認してください。",
    },
    no_transcript: {
      name: "未保存",
      description:
        "エージェントが記録を保存していないため、この会話は再開も検索もできません。設定や引数で保存が無効になっていないか確認してください。",
    },
    no_login: { name: "ログアウト済み" },
  },
});

const ICONS = { no_hooks: WebhookOff, no_transcript: SaveOff, no_login: LogOut };

/** The non-interactive form of `MissingBadge`, for use inside a button. */
export function MissingChip({ missing }: { missing: MissingCapability }) {
  const Icon = ICONS[missing];
  return (
    <span class="flag-chip">
      <Icon />
      {messages[missing].name}
    </span>
  );
}

/** Shows a capability that the agent lacks. A click opens an explanation or a fix, since touch has no tooltips. */
export function MissingBadge({ session }: { session: Session }) {
  const { missing } = session;
  if (!missing) return null;
  const { name, description } = messages[missing];
  const Icon = ICONS[missing];
  const openExplanation = () =>
    openDialog(
      description ? (
        <Dialog title={name} class="narrow">
          <div class="dialog-body">
            <p class="muted prose">
              <InlineCodeText text={description} />
            </p>
          </div>
        </Dialog>
      ) : (
        <RestartDialog session={session} />
      ),
    );
  return (
    <button
      type="button"
      class="flag-chip flag-badge missing-badge"
      aria-label={name}
      title={name}
      onClick={openExplanation}
    >
      <Icon />
      <span>{name}</span>
    </button>
  );
}
