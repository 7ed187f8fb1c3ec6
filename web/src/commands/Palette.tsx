import { Check, ListFilter, Network, SquareTerminal } from "lucide-preact";
import type { VNode } from "preact";
import { useId, useState } from "preact/hooks";
import { activityLabels } from "../activity/messages";
import { openDelegationReport } from "../activity/openDialogs";
import { isSearchable, useTranscriptHits } from "../activity/searchHits";
import type { Session } from "../api/types";
import { defineMessages } from "../browser/i18n";
import { isImeEvent } from "../browser/ime";
import { HostBadge, UnreachableHostsNotice } from "../hosts/badges";
import { stateLabels } from "../sessions/messages";
import { StateBadge } from "../sessions/StateBadge";
import { formatRepositoryAndAgent, sessions } from "../sessions/store";
import { closeDialog, Dialog } from "../ui/Dialog";
import { Keys } from "../ui/Keys";
import { getComboboxProps, Listbox } from "../ui/Listbox";
import { getNextIndex } from "../ui/listKeys";
import type { Action } from "../ui/Menu";
import { getRepositoryFilters, getStateFilters } from "../view/filters";
import { openTerminal } from "../view/panel";
import { focusedSession, NO_FILTER, setFilter } from "../view/tiles";
import { commandLabels } from "./messages";
import { getSettingsActions } from "./settingsActions";
import { getTileActions } from "./tileActions";

const messages = defineMessages({
  en: { search: "Go to a session, run a command or search transcripts", nothing: "Nothing matches" },
  ja: { search: "セッション、コマンド、会話の内容を検索", nothing: "一致するものはありません" },
});

interface PaletteEntry extends Action {
  detail?: string;
  session?: Session;
  /** Rendered instead of the label. */
  content?: VNode;
}

function listEntries(pageActions: Action[]): PaletteEntry[] {
  const currentSession = focusedSession.value;
  const filters = [
    { label: commandLabels.all, run: () => setFilter(NO_FILTER) },
    ...getStateFilters(),
    ...getRepositoryFilters(),
  ];
  return [
    ...sessions.value.map((session) => ({
      label: session.name,
      icon: SquareTerminal,
      detail: formatRepositoryAndAgent(session),
      session,
      run: () => openTerminal(session.id),
    })),
    ...pageActions,
    ...(currentSession
      ? getTileActions(currentSession).map((action) => ({ ...action, detail: currentSession.name }))
      : []),
    { label: activityLabels.report, icon: Network, run: openDelegationReport },
    ...filters.map(({ label, run }) => ({ label: commandLabels.show(label), icon: ListFilter, run })),
    ...getSettingsActions(),
  ];
}

/** Folds case and width, since an IME types full-width letters. */
const normalizeText = (text: string) => text.normalize("NFKC").toLowerCase();

/** Returns the entries that contain every term of `query`. Those whose label starts with `query` sort first. */
function searchEntries(entries: PaletteEntry[], query: string): PaletteEntry[] {
  const normalizedQuery = normalizeText(query).trim();
  const getPrefixRank = (entry: PaletteEntry) => Number(normalizeText(entry.label).startsWith(normalizedQuery));
  return entries
    .filter(({ label, detail = "", session }) => {
      const text = normalizeText(
        `${label} ${detail} ${session ? `${stateLabels[session.state]} ${session.branch ?? ""}` : ""}`,
      );
      return normalizedQuery.split(/\s+/).every((term) => text.includes(term));
    })
    .sort((a, b) => getPrefixRank(b) - getPrefixRank(a));
}

export function Palette({ pageActions }: { pageActions: Action[] }) {
  const listId = useId();
  const [query, setQuery] = useState("");
  const [activeIndex, setActiveIndex] = useState(0);
  const results: PaletteEntry[] = [...searchEntries(listEntries(pageActions), query), ...useTranscriptHits(query)];

  function runEntry(entry: PaletteEntry) {
    closeDialog();
    entry.run();
  }

  function onKeyDown(event: KeyboardEvent) {
    if (isImeEvent(event)) return;
    setActiveIndex(getNextIndex(event, activeIndex, results.length) ?? activeIndex);
    const entry = results[activeIndex];
    if (event.key !== "Enter" || !entry) return;
    event.preventDefault();
    runEntry(entry);
  }

  return (
    <Dialog title={commandLabels.palette} class="palette" hideTitleBar>
      <input
        type="text"
        {...getComboboxProps(listId, results.length > 0, activeIndex)}
        aria-label={messages.search}
        placeholder={messages.search}
        value={query}
        onInput={(event) => {
          setQuery(event.currentTarget.value);
          setActiveIndex(0);
        }}
        onKeyDown={onKeyDown}
      />
      {results.length === 0 ? (
        <p class="muted" role="status">
          {messages.nothing}
        </p>
      ) : (
        <Listbox id={listId} class="palette-list" items={results} activeIndex={activeIndex} onSelect={runEntry}>
          {({ icon: Icon, label, content, detail, session, key, checked }) => (
            <>
              {Icon && <Icon />}
              <span class="grow">
                {content ?? `${label} `}
                <span class="muted">{detail}</span>
              </span>
              {session && <HostBadge host={session.host} />}
              {session && <StateBadge session={session} />}
              {key && <Keys keys={key} />}
              {checked && <Check />}
            </>
          )}
        </Listbox>
      )}
      {isSearchable(query) && <UnreachableHostsNotice route="GET /search" />}
    </Dialog>
  );
}
