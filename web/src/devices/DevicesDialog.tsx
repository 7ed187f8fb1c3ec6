import "./devices.css";
import { Bell, CircleCheck, Monitor, QrCode, Smartphone } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { callApi } from "../api/http";
import type { Device, Pairing } from "../api/types";
import { formatDateTime } from "../browser/i18n";
import { ConfirmDialog } from "../ui/ConfirmDialog";
import { closeDialog, Dialog, openDialog } from "../ui/Dialog";
import { ErrorMessage } from "../ui/ErrorMessage";
import { InlineCodeText } from "../ui/InlineCodeText";
import { useAction, useFetch } from "../ui/requests";
import { ShellCommand } from "../ui/ShellCommand";
import { messages } from "./messages";

/** The stream does not carry devices, so the open dialog polls. */
const POLL_INTERVAL_MS = 1000;

interface ActivePairing extends Pairing {
  expiresAt: number;
  existingDeviceIds: string[];
}

export function DevicesDialog() {
  const [now, setNow] = useState(Date.now());
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), POLL_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  const { result: devices, error: listError } = useFetch("GET /devices", {}, now);
  const [activePairing, setActivePairing] = useState<ActivePairing>();
  const { busy, error, runAction } = useAction();

  const startPairing = () =>
    runAction(async () => {
      const existingDeviceIds = (await callApi("GET /devices")).map(({ id }) => id);
      const pairing = await callApi("POST /pairings");
      setActivePairing({ ...pairing, existingDeviceIds, expiresAt: Date.now() + pairing.seconds * 1000 });
    });

  const pairedDevice = activePairing && devices?.find(({ id }) => !activePairing.existingDeviceIds.includes(id));
  if (activePairing && !pairedDevice && now < activePairing.expiresAt)
    return <PairingCode activePairing={activePairing} />;
  const displayedError = listError ?? error;
  return (
    <Dialog title={messages.title} class="narrow">
      <div class="dialog-body">
        {activePairing && (
          <p class="devices-outcome" role="status">
            {pairedDevice && <CircleCheck />}
            {pairedDevice ? messages.paired(pairedDevice.name) : messages.expired}
          </p>
        )}
        <ul class="devices">
          {devices?.map((device) => (
            <DeviceRow key={device.id} device={device} />
          ))}
        </ul>
        {displayedError?.code === "no_public_url" && displayedError.details?.kind === "no_public_url" ? (
          <PublicUrlHelp configPath={displayedError.details.config_path} />
        ) : (
          displayedError && <ErrorMessage error={displayedError} />
        )}
      </div>
      <div class="dialog-actions">
        <button type="button" class="button primary" aria-disabled={busy} autofocus onClick={startPairing}>
          <QrCode />
          {messages.pair}
        </button>
      </div>
    </Dialog>
  );
}

function DeviceRow({ device }: { device: Device }) {
  const { id, name, current: isThisDevice, connected, created, last_used, push, push_problem } = device;
  const Icon = /iPhone|iPad|Android/.test(name) ? Smartphone : Monitor;
  async function revokeDevice() {
    await callApi("DELETE /devices/{id}", { id });
    if (isThisDevice) closeDialog();
    else openDialog(<DevicesDialog />);
  }
  const confirmRevoke = () =>
    openDialog(
      <ConfirmDialog title={messages.revokeTitle(name)} buttonLabel={messages.revoke} action={revokeDevice}>
        <p class="muted">{messages.revokeEffect}</p>
      </ConfirmDialog>,
    );
  return (
    <li aria-label={name}>
      <Icon />
      <div>
        <strong>{name}</strong> {push && <Bell role="img" aria-label={messages.push} />}
        <p class="muted" title={messages.added(formatDateTime(created))}>
          {isThisDevice ? messages.current : connected ? messages.connected : messages.used(formatDateTime(last_used))}
        </p>
        {push_problem && <p class="error-message">{push_problem}</p>}
      </div>
      <button type="button" class="button" onClick={confirmRevoke}>
        {messages.revoke}
      </button>
    </li>
  );
}

function PairingCode({
  activePairing: { url, code, svg, seconds: lifetimeSeconds },
}: {
  activePairing: ActivePairing;
}) {
  return (
    <Dialog title={messages.pair} class="narrow">
      <div class="dialog-body pairing">
        <img src={`data:image/svg+xml,${encodeURIComponent(svg)}`} alt={messages.qr} />
        <strong>{messages.scan}</strong>
        <p class="muted">{messages.orType(new URL(url).origin)}</p>
        <ShellCommand command={code.replace(/.{4}(?!$)/g, "$& ")} />
        <p class="muted">{messages.once(lifetimeSeconds / 60)}</p>
      </div>
    </Dialog>
  );
}

function PublicUrlHelp({ configPath }: { configPath: string }) {
  return (
    <>
      <p role="alert">{messages.publish}</p>
      <ShellCommand command={`tailscale serve --bg ${location.port}`} />
      <p class="prose">
        <InlineCodeText text={messages.configure(configPath)} />
      </p>
      <ShellCommand command={'public_url = "https://laptop.example.ts.net"'} />
    </>
  );
}
