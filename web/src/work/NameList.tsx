import { escapeControlCharacters } from "../ui/escapeControlCharacters";

const MAX_SHOWN_NAMES = 12;

/** The first of `names`, such as paths, and the number of the others. */
export function NameList({ names, separator = ", " }: { names: string[]; separator?: string }) {
  if (names.length === 0) return null;
  const visibleNames = names.slice(0, MAX_SHOWN_NAMES);
  if (names.length > MAX_SHOWN_NAMES) visibleNames.push(`… (+${names.length - MAX_SHOWN_NAMES})`);
  return <code title={names.join("\n")}>{escapeControlCharacters(visibleNames.join(separator))}</code>;
}
