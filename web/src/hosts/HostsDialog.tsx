import { Server, Unplug } from "lucide-preact";
import { callApi } from "../api/http";
import type { HostStatus } from "../api/types";
import { sessions } from "../sessions/store";
import { Dialog, openDialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import type { Action } from "../ui/Menu";
import { useAction } from "../ui/requests";
import { connectionErrorMessages, messages } from "./messages";
import { hosts } from "./store";

export const openHostsDialog = () => openDialog(<HostsDialog />);

export function getHostActions(): Action[] {
  return hosts.value.length > 0 ? [{ label: messages.hosts, icon: Server, run: openHostsDialog }] : [];
}

function HostsDialog() {
  return (
    <Dialog title={messages.hosts}>
      <ul class="dialog-body host-list">
        {hosts.value.map((host) => (
          <HostEntry key={host.name} host={host} />
        ))}
      </ul>
    </Dialog>
  );
}

function HostEntry({ host: { name, outage } }: { host: HostStatus }) {
  const { busy, error, runAction } = useAction();
  const reconnectHost = () => runAction(() => callApi("POST /hosts/{name}/connect", { name }));
  const sessionCount = sessions.value.filter(({ host }) => host === name).length;
  return (
    <li aria-label={name} data-connected={!outage}>
      {outage ? <Unplug /> : <Server />}
      <h3>
        {name}
        {/* The session count of a host that has never connected is unknown. */}
        {(!outage || sessionCount > 0) && <span class="muted">{messages.sessions(sessionCount)}</span>}
      </h3>
      {outage ? (
        <>
          <button type="button" class="button" aria-disabled={busy} onClick={reconnectHost}>
            {messages.retry}
          </button>
          <p>
            <strong>{connectionErrorMessages[outage.kind].title}</strong>
            <span class="muted">{connectionErrorMessages[outage.kind].hint}</span>
          </p>
          {outage.detail && <pre lang="en">{outage.detail}</pre>}
          {error && <ErrorMessage error={error} />}
        </>
      ) : (
        <span class="host-connected">{messages.connected}</span>
      )}
    </li>
  );
}
