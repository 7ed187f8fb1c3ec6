// Host badges and warnings for the rest of the page.

import "./hosts.css";
import { Server, Unplug } from "lucide-preact";
import { type Route, unreachableHostsByRoute } from "../api/http";
import type { Session } from "../api/types";
import { openHostsDialog } from "./HostsDialog";
import { messages } from "./messages";
import { getConnectionError, hosts } from "./store";

export function HostBadge({ host }: Pick<Session, "host">) {
  return (
    host !== null && (
      <span class="host-badge" title={messages.on(host)}>
        <Server />
        <span>{host}</span>
      </span>
    )
  );
}

/** Overlays a terminal whose host is disconnected. */
export function UnreachableChip({ host }: Pick<Session, "host">) {
  return (
    host !== null &&
    getConnectionError(host) && (
      <p class="terminal-chip terminal-disconnected">
        <Unplug size={14} />
        <span>{messages.down(host)}</span>
        <button type="button" class="terminal-action" onClick={openHostsDialog}>
          {messages.details}
        </button>
      </p>
    )
  );
}

/** Shown in the toolbar, since a host that has never connected has no tiles. */
export function HostWarning() {
  const [firstFailedHost, ...otherFailedHosts] = hosts.value.filter(
    ({ outage }) => outage && outage.kind !== "connecting",
  );
  return (
    firstFailedHost && (
      <button type="button" class="offline host-warning" onClick={openHostsDialog}>
        <Unplug />
        <span>
          {otherFailedHosts.length > 0
            ? messages.severalDown(otherFailedHosts.length + 1)
            : messages.down(firstFailedHost.name)}
        </span>
      </button>
    )
  );
}

/** Names the hosts that are missing from the last response of `route`. */
export function UnreachableHostsNotice({ route }: { route: Route }) {
  const names = unreachableHostsByRoute.value[route] ?? [];
  return (
    names.length > 0 && (
      <p class="muted" role="status">
        {messages.incomplete(names.join(", "))}
      </p>
    )
  );
}
