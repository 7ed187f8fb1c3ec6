import type { State } from "../api/types";
import { basename, stateLabels } from "../sessions/messages";
import { countSessionsInState, repositories } from "../sessions/store";
import type { Action } from "../ui/Menu";
import { filter, setFilter } from "./tiles";

const FILTERABLE_STATES: State[] = ["waiting", "running", "done", "failed", "idle", "stopped"];

export function getFilterableStates(): State[] {
  return countSessionsInState("unreachable") > 0 || filter.value.state === "unreachable"
    ? [...FILTERABLE_STATES, "unreachable"]
    : FILTERABLE_STATES;
}

export function getStateFilters(): Action[] {
  return getFilterableStates().map((state) => ({ label: stateLabels[state], run: () => setFilter({ state }) }));
}

/** Each repository is labelled with its basename, or with its path if the basename is ambiguous. */
export function getRepositoryFilters(): Action[] {
  const names = repositories.value.map(basename);
  return repositories.value.map((repository) => ({
    label: names.filter((name) => name === basename(repository)).length > 1 ? repository : basename(repository),
    checked: filter.value.repository === repository,
    run: () => setFilter({ repository }),
  }));
}
