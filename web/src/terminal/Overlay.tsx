import { ArrowDown, TriangleAlert, Unplug, X } from "lucide-preact";
import { stream } from "../api/stream";
import { UnreachableChip } from "../hosts/badges";
import { messages } from "./messages";
import type { Notice } from "./notices";
import type { Pane } from "./pane";

/** Overlays a terminal with its notices, the connection status and the "Jump to latest" button. */
export function Overlay({ pane }: { pane: Pane }) {
  const paused = pane.frameWriter.paused.value;
  const dismissNotice = (notice: Notice) => {
    pane.notices.dismiss(notice);
    pane.focus();
  };
  return (
    <>
      <div class="terminal-notices">
        {stream.status.value !== "open" && (
          <p class="terminal-chip terminal-disconnected">
            <Unplug size={14} />
            {messages.disconnected}
          </p>
        )}
        <UnreachableChip host={pane.session.host} />
        {pane.notices.visibleNotices.value.map((notice) => (
          <p class="terminal-chip" key={notice.text} role={notice.isError ? "alert" : "status"}>
            {notice.isError && <TriangleAlert size={14} />}
            <span>{notice.text}</span>
            {notice.action && (
              <button type="button" class="terminal-action" onClick={notice.action.run}>
                {notice.action.label}
              </button>
            )}
            {(notice.isError || notice.action) && (
              <button type="button" aria-label={messages.dismiss} onClick={() => dismissNotice(notice)}>
                <X size={14} />
              </button>
            )}
          </p>
        ))}
      </div>
      {(paused || pane.isScrolledBack.value) && (
        <button type="button" class="terminal-chip terminal-latest" onClick={() => pane.showLatest()}>
          <ArrowDown size={14} />
          {paused ? messages.paused : messages.latest}
        </button>
      )}
    </>
  );
}
