import { Plus } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { defineMessages } from "../browser/i18n";
import { commandLabels } from "../commands/messages";
import { openLaunchDialog } from "../launch/LaunchDialog";
import { launchOptions, loadLaunchOptions } from "../launch/options";
import { getAgentLabel } from "../sessions/messages";
import { Keys } from "../ui/Keys";
import { Logo } from "../ui/Logo";
import { NO_FILTER, setFilter } from "../view/tiles";

const messages = defineMessages({
  en: {
    title: "No sessions yet",
    description:
      "Each session is an agent in its own git worktree. Its tile turns amber when it needs you, and it keeps working after you close this page.",
    missing: "not installed",
    noMatch: "No session matches the filter",
    showAll: "Show all",
  },
  ja: {
    title: "セッションはまだありません",
    description:
      "セッションごとに、エージェントが専用の git ワークツリーで動きます。回答が必要になるとタイルが黄色になり、このページを閉じても作業は続きます。",
    missing: "未インストール",
    noMatch: "条件に合うセッションはありません",
    showAll: "すべて表示",
  },
});

export function EmptyState() {
  useEffect(loadLaunchOptions, []);
  return (
    <div class="welcome">
      <Logo />
      <h2>{messages.title}</h2>
      <p>{messages.description}</p>
      <div class="welcome-agents">
        {launchOptions.value?.agents.map(({ name, label, capabilities, problem }) => (
          <button type="button" key={name} class="button" onClick={() => openLaunchDialog(name)}>
            <Plus />
            {getAgentLabel({ label, capabilities })}
            {problem && <span class="muted">{messages.missing}</span>}
          </button>
        ))}
      </div>
      <p class="welcome-keys">
        {commandLabels.help} <Keys keys="?" />
      </p>
    </div>
  );
}

export function NoMatchingSessions() {
  return (
    <div class="welcome">
      <h2>{messages.noMatch}</h2>
      <button type="button" class="button" onClick={() => setFilter(NO_FILTER)}>
        {messages.showAll}
      </button>
    </div>
  );
}
