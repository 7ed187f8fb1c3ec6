// Opens the Activity dialogs, which are loaded on demand.

import type { SearchHit } from "../api/types";
import { openDialog } from "../ui/Dialog";
import { showViewLoadError } from "../ui/toast";
import { openActivity } from "./open";

function loadDialogs(open: (dialogs: typeof import("./dialogs")) => void) {
  import("./dialogs").then(open, showViewLoadError);
}

export function openSearchHit(hit: SearchHit) {
  if (hit.removed) loadDialogs(({ RemovedTimelineDialog }) => openDialog(<RemovedTimelineDialog hit={hit} />));
  else openActivity(hit.session, hit.place);
}

export function openDelegationReport() {
  loadDialogs(({ DelegationReportDialog }) => openDialog(<DelegationReportDialog />));
}
