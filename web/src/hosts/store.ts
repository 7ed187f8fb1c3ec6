import { signal } from "@preact/signals";
import { stream } from "../api/stream";
import type { ConnectionError, HostStatus, SessionId } from "../api/types";

/** The configured remote hosts. */
export const hosts = signal<HostStatus[]>([]);

/** Keeps `hosts` in sync with the stream. */
export function startHostStore() {
  stream.onMessage((message) => {
    if (message.type === "sessions" && JSON.stringify(message.hosts) !== JSON.stringify(hosts.peek())) {
      hosts.value = message.hosts;
    }
  });
}

export function getConnectionError(host: string | null): ConnectionError | undefined {
  return hosts.value.find(({ name }) => name === host)?.outage ?? undefined;
}

/** Returns `name@host` for a remote session, since names are unique only per host. */
export function formatQualifiedName({ id, name }: { id: SessionId; name: string }): string {
  return name + id.replace(/^[^@]*/, "");
}
