import { Bell, BellRing, HardDrive, Monitor, Moon, Smartphone, Speech, Sun, Volume2 } from "lucide-preact";
import { notificationsOn, toggleNotifications } from "../alerts/notifications";
import { pushOn, togglePush } from "../alerts/push";
import { playSound, soundOn } from "../alerts/sound";
import { isTouchDevice } from "../browser/media";
import { theme } from "../browser/theme";
import { getHostActions } from "../hosts/HostsDialog";
import { isScreenReaderMode } from "../terminal/pane";
import { openDialog } from "../ui/Dialog";
import type { Action } from "../ui/Menu";
import { showViewLoadError } from "../ui/toast";
import { DiskDialog } from "../work/DiskDialog";
import { workLabels } from "../work/messages";
import { commandLabels } from "./messages";

function toggleSound() {
  soundOn.value = !soundOn.value;
  playSound("done");
}

function openDevicesDialog() {
  import("../devices/DevicesDialog").then(({ DevicesDialog }) => openDialog(<DevicesDialog />), showViewLoadError);
}

export function getSettingsActions(): Action[] {
  const icons = { system: Monitor, light: Sun, dark: Moon };
  return [
    ...(["system", "light", "dark"] as const).map((choice) => ({
      label: commandLabels[choice],
      icon: icons[choice],
      checked: theme.value === choice,
      run: () => {
        theme.value = choice;
      },
    })),
    { label: commandLabels.sound, icon: Volume2, checked: soundOn.value, startsGroup: true, run: toggleSound },
    ...(isTouchDevice.value
      ? []
      : [{ label: commandLabels.notifications, icon: Bell, checked: notificationsOn.value, run: toggleNotifications }]),
    { label: commandLabels.push, icon: BellRing, checked: pushOn.value, run: togglePush },
    {
      label: commandLabels.screenReader,
      icon: Speech,
      checked: isScreenReaderMode.value,
      run: () => {
        isScreenReaderMode.value = !isScreenReaderMode.value;
      },
    },
    { label: commandLabels.devices, icon: Smartphone, startsGroup: true, run: openDevicesDialog },
    ...getHostActions(),
    { label: workLabels.disk, icon: HardDrive, run: () => openDialog(<DiskDialog />) },
  ];
}
