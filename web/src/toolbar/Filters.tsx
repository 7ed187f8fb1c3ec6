import { ChevronDown, FolderGit2 } from "lucide-preact";
import { defineMessages } from "../browser/i18n";
import { commandLabels } from "../commands/messages";
import { basename, stateLabels } from "../sessions/messages";
import { stateIcons } from "../sessions/StateBadge";
import { countSessionsInState, hasMultipleRepositories, sessions } from "../sessions/store";
import { Menu } from "../ui/Menu";
import { getFilterableStates, getRepositoryFilters } from "../view/filters";
import { filter, setFilter } from "../view/tiles";

const messages = defineMessages({
  en: { byState: "Filter by state", byRepository: "Filter by repository", allRepositories: "All repositories" },
  ja: { byState: "状態で絞り込む", byRepository: "リポジトリで絞り込む", allRepositories: "すべてのリポジトリ" },
});

/** The count of each state, which is also the button that filters by it. */
export function Filters() {
  const { state: selectedState, repository } = filter.value;
  const allRepositories = {
    label: messages.allRepositories,
    checked: !repository,
    run: () => setFilter({ repository: null }),
  };
  if (sessions.value.length === 0) return <div class="filters" />;
  return (
    <fieldset class="filters" aria-label={messages.byState}>
      <button type="button" class="filter" aria-pressed={!selectedState} onClick={() => setFilter({ state: null })}>
        {commandLabels.all} <b>{sessions.value.length}</b>
      </button>
      {getFilterableStates().map((state) => {
        const Icon = stateIcons[state];
        const count = countSessionsInState(state);
        return (
          <button
            type="button"
            key={state}
            class={`filter state-${state}`}
            title={stateLabels[state]}
            aria-pressed={selectedState === state}
            data-count={count}
            onClick={() => setFilter({ state: selectedState === state ? null : state })}
          >
            <Icon />
            <span>{stateLabels[state]}</span> <b>{count}</b>
          </button>
        );
      })}
      {(repository || hasMultipleRepositories.value) && (
        <Menu
          class={`filter repository-filter ${repository ? "selected" : ""}`}
          label={messages.byRepository}
          actions={() => [allRepositories, ...getRepositoryFilters()]}
        >
          <FolderGit2 />
          <span>{repository ? basename(repository) : messages.allRepositories}</span>
          <ChevronDown />
        </Menu>
      )}
    </fieldset>
  );
}
