import { computed, signal } from "@preact/signals";
import { useEffect, useState } from "preact/hooks";
import { type ApiCallError, callApi } from "../api/http";
import type { DirectoryInfo, LaunchOptions } from "../api/types";
import { createStoredSignal } from "../browser/storedSignal";
import { hosts } from "../hosts/store";
import { showError } from "../ui/toast";

export const launchOptions = signal<LaunchOptions | null>(null);
export const launchOptionsError = signal<ApiCallError | null>(null);

const selectedHost = createStoredSignal<string | null>("host", null);
/** The host on which the form starts a session, or null for the local machine. */
export const launchHost = computed(() => hosts.value.find(({ name }) => name === selectedHost.value)?.name ?? null);

export function selectHost(host: string | null) {
  selectedHost.value = host;
  loadLaunchOptions();
}

/** Refetched each time the form opens, so that a newly installed agent appears. */
export function loadLaunchOptions() {
  launchOptionsError.value = null;
  const host = launchHost.value;
  const fetchOptions = (targetHost: string | null) => callApi("GET /launch-options", { host: targetHost });
  // The form has to open while its host is slow or down, so that another can be chosen.
  if (host !== null && !launchOptions.value) {
    fetchOptions(null).then((options) => {
      launchOptions.value ??= options;
    }, showError);
  }
  fetchOptions(host).then(
    (options) => {
      if (host === launchHost.value) launchOptions.value = options;
    },
    (error) => {
      if (host === launchHost.value) launchOptionsError.value = error;
    },
  );
}

export function abbreviateHome(path: string, home: string): string {
  return `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}

/** Fetches information about the directory at `path`. Returns the previous result until the next arrives. */
export function useDirectoryInfo(path: string, host: string | null): DirectoryInfo | null {
  const [directory, setDirectory] = useState<DirectoryInfo | null>(null);
  useEffect(() => {
    let isCurrent = true;
    // Errors are ignored: the result only provides suggestions, and starting the session validates the path.
    callApi("GET /folder", { query: { path }, host })
      .catch(() => null)
      .then((result) => isCurrent && setDirectory(result));
    return () => {
      isCurrent = false;
    };
  }, [path, host]);
  return directory;
}
