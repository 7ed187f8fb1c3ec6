import type { ComponentChildren } from "preact";
import { messages } from "../hosts/messages";
import { hosts } from "../hosts/store";
import { ErrorMessage } from "../ui/ErrorMessage";
import { launchHost, launchOptionsError, selectHost } from "./options";

/** Renders the host field, if hosts are configured, beside the repository field in `children`. */
export function HostAndRepositoryFields({ children }: { children: ComponentChildren }) {
  return (
    <div class="host-and-repository">
      {hosts.value.length > 0 && (
        <div class="field field-host">
          <label for="launch-host">{messages.host}</label>
          <select
            id="launch-host"
            value={launchHost.value ?? ""}
            onChange={(event) => selectHost(event.currentTarget.value || null)}
          >
            <option value="">{messages.here}</option>
            {hosts.value.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        </div>
      )}
      {children}
      {launchHost.value !== null && launchOptionsError.value && <ErrorMessage error={launchOptionsError.value} />}
    </div>
  );
}
