// Transcript search results for the palette.

import { ChevronRight, CornerDownRight, SquareTerminal } from "lucide-preact";
import type { SearchHit } from "../api/types";
import { formatDateTime } from "../browser/i18n";
import { formatQualifiedName } from "../hosts/store";
import { useFetch } from "../ui/requests";
import { formatRemovedSessionName } from "./messages";
import { openSearchHit } from "./openDialogs";

const MAX_HITS = 20;
/**
 * Requires two characters or one non-ASCII character: one Latin letter matches everything, but a kanji can be a word.
 */
export const isSearchable = (input: string) => /\S\S|\P{ASCII}/u.test(input.trim());

export function useTranscriptHits(input: string) {
  const text = input.trim();
  const { result = [] } = useFetch("GET /search", isSearchable(text) ? { query: { text, limit: MAX_HITS } } : null);
  return result.map((hit) => ({
    label: hit.excerpt.join(""),
    icon: hit.kind === "prompt" ? ChevronRight : hit.kind === "reply" ? CornerDownRight : SquareTerminal,
    content: <SearchHitView hit={hit} />,
    run: () => openSearchHit(hit),
  }));
}

function SearchHitView({ hit }: { hit: SearchHit }) {
  const { excerpt, removed, at } = hit;
  const name = formatQualifiedName({ id: hit.session, name: hit.name });
  const [before, match, after] = excerpt;
  return (
    <span class="hit">
      <span class="grow">
        {before}
        <mark>{match}</mark>
        {after}
      </span>{" "}
      <span class="muted">
        {removed ? formatRemovedSessionName(name) : name} · {formatDateTime(at)}
      </span>
    </span>
  );
}
