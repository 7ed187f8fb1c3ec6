import type { ISearchResultChangeEvent, SearchAddon } from "@xterm/addon-search";
import { CaseSensitive, ChevronDown, ChevronUp, X } from "lucide-preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { isImeEvent } from "../browser/ime";
import { isDarkTheme } from "../browser/theme";
import { messages } from "./messages";
import type { Pane } from "./pane";
import { getMatchColors } from "./theme";

/** More matches than this are still found, but neither counted nor highlighted. */
const MAX_HIGHLIGHTS = 1000;

function formatMatchCount({ resultIndex, resultCount }: ISearchResultChangeEvent): string {
  if (resultCount === 0) return messages.noMatch;
  return resultCount >= MAX_HIGHLIGHTS ? `${MAX_HIGHLIGHTS}+` : `${resultIndex + 1}/${resultCount}`;
}

/** Searches screen and history from the newest line upwards. */
export function FindBar({ pane }: { pane: Pane }) {
  const inputRef = useRef<HTMLInputElement>(null);
  const [searchAddon, setSearchAddon] = useState<SearchAddon>();
  const [text, setText] = useState("");
  const [caseSensitive, setCaseSensitive] = useState(false);
  const [results, setResults] = useState<ISearchResultChangeEvent>();

  useEffect(() => {
    void pane.frameWriter.loadHistory();
    const addonPromise = import("@xterm/addon-search").then(({ SearchAddon }) => {
      const addon = new SearchAddon({ highlightLimit: MAX_HIGHLIGHTS });
      pane.terminal.loadAddon(addon);
      addon.onDidChangeResults(setResults);
      setSearchAddon(addon);
      return addon;
    });
    return () => void addonPromise.then((addon) => addon.dispose());
  }, [pane]);

  useLayoutEffect(() => {
    inputRef.current?.focus();
    inputRef.current?.select();
  }, [pane.findRequestCount.value]);

  const findMatch = async (direction: "findPrevious" | "findNext", incremental = false) => {
    // Otherwise the addon keeps the decorations of the previous search.
    if ((await pane.frameWriter.loadHistory()) || incremental) searchAddon?.clearDecorations();
    if (incremental) pane.terminal.clearSelection();
    searchAddon?.[direction](text, { caseSensitive, decorations: getMatchColors(isDarkTheme.peek()) });
    pane.fitter.revealSelection();
  };
  useEffect(() => void findMatch("findPrevious", true), [searchAddon, text, caseSensitive, isDarkTheme.value]);

  const closeFindBar = () => {
    pane.focus();
    pane.findRequestCount.value = 0;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isImeEvent(event)) return;
    if (event.key === "Escape") closeFindBar();
    else if (event.key === "Enter" && event.target === inputRef.current)
      void findMatch(event.shiftKey ? "findNext" : "findPrevious");
    else return;
    event.preventDefault();
    event.stopPropagation();
  };

  return (
    <search class="terminal-chip terminal-find" onKeyDown={onKeyDown}>
      <input
        ref={inputRef}
        aria-label={messages.find}
        placeholder={messages.find}
        autocomplete="off"
        spellcheck={false}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <output>{text && results ? formatMatchCount(results) : ""}</output>
      <button
        type="button"
        aria-label={messages.matchCase}
        aria-pressed={caseSensitive}
        onClick={() => setCaseSensitive(!caseSensitive)}
      >
        <CaseSensitive size={16} />
      </button>
      <button type="button" aria-label={messages.previous} onClick={() => findMatch("findPrevious")}>
        <ChevronUp size={16} />
      </button>
      <button type="button" aria-label={messages.next} onClick={() => findMatch("findNext")}>
        <ChevronDown size={16} />
      </button>
      <button type="button" aria-label={messages.closeFind} onClick={closeFindBar}>
        <X size={16} />
      </button>
    </search>
  );
}
