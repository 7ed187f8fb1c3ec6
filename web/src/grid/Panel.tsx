import { useSignal } from "@preact/signals";
import { X } from "lucide-preact";
import { useEffect } from "preact/hooks";
import type { Session } from "../api/types";
import type { PanelKind, PanelView } from "../commands/panels";
import { panels } from "../commands/panels";
import { IconButton } from "../ui/IconButton";
import { commonMessages } from "../ui/messages";
import { showViewLoadError } from "../ui/toast";
import { closePanel, openPanel, openPanelKey } from "../view/panel";
import { focusedSession } from "../view/tiles";

/** The panel beside the zoomed terminal. It stays open when another session is zoomed. */
export function Panel() {
  const session = focusedSession.value;
  const availablePanels = panels.filter((kind) => session && kind.isAvailable(session));
  const activePanel = availablePanels.find(({ key }) => key === openPanelKey.value);
  if (!session || !activePanel) return null;
  return (
    <aside class="panel" style={{ maxWidth: activePanel.maxWidth }} aria-label={activePanel.label}>
      <div class="panel-tabs">
        {availablePanels.map(({ key, label, icon: Icon }) => (
          <button
            type="button"
            key={key}
            class="filter"
            aria-pressed={key === activePanel.key}
            onClick={() => openPanel(session.id, key)}
          >
            <Icon />
            {label}
          </button>
        ))}
        <IconButton icon={X} label={commonMessages.close} onClick={closePanel} />
      </div>
      <PanelBody key={`${activePanel.key}/${session.id}`} kind={activePanel} session={session} />
    </aside>
  );
}

export function PanelBody({ kind, session }: { kind: PanelKind; session: Session }) {
  const view = useSignal<PanelView | null>(null);
  useEffect(() => {
    kind.load().then((component) => {
      view.value = component;
    }, showViewLoadError);
  }, [kind]);
  const View = view.value;
  return <div class="panel-body">{View && <View session={session} />}</div>;
}
