// Converts hunks to rows of numbered lines, in blocks that are rendered independently.

import type { Hunk } from "../api/types";

const MAX_BLOCK_ROWS = 80;

export interface Line {
  kind: "added" | "removed" | "same";
  /** The line's number in the old file. Undefined for an added line. */
  old?: number;
  /** The line's number in the new file. Undefined for a removed line. */
  new?: number;
  text: string;
  /** The file ends here with no line break. */
  hasNoNewline?: boolean;
  /** The character range that differs from the paired line. */
  changedRange?: [start: number, end: number];
}

/** The two halves of a split row. In a unified one, they are the same line. */
export type Row = [oldLine: Line | undefined, newLine: Line | undefined];

export interface Block {
  header?: string;
  rows: Row[];
}

export function buildBlocks(hunks: Hunk[], isSplit: boolean): Block[] {
  // Carriage returns are shown only if the line endings are mixed.
  const isAllCrlf = hunks.every(({ lines }) =>
    lines.every((line, index) => /\r$|^\\$/.test(line) || lines[index + 1] === "\\"),
  );
  return hunks.flatMap((hunk) => {
    const lines = numberLines(hunk, isAllCrlf);
    const pairedRows = pairLines(lines);
    const rows = isSplit ? pairedRows : lines.map((line): Row => [line, line]);
    return splitIntoChunks(rows, MAX_BLOCK_ROWS).map((rows, index) => ({
      rows,
      header: index === 0 ? hunk.header : undefined,
    }));
  });
}

function splitIntoChunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, index) =>
    items.slice(index * size, (index + 1) * size),
  );
}

function numberLines({ old_start, new_start, lines }: Hunk, stripCarriageReturn: boolean): Line[] {
  const result: Line[] = [];
  let oldNumber = old_start;
  let newNumber = new_start;
  for (const line of lines) {
    const text = stripCarriageReturn ? line.slice(1).replace(/\r$/, "") : line.slice(1);
    if (line[0] === "+") result.push({ kind: "added", new: newNumber++, text });
    else if (line[0] === "-") result.push({ kind: "removed", old: oldNumber++, text });
    else if (line[0] === " ") result.push({ kind: "same", old: oldNumber++, new: newNumber++, text });
    else (result.at(-1) as Line).hasNoNewline = true;
  }
  return result;
}

/** Pairs each added line with a removed line of the preceding run. */
function pairLines(lines: Line[]): Row[] {
  const rows: Row[] = [];
  let firstUnpairedIndex = 0;
  for (const line of lines) {
    const pairedRow = line.kind === "added" ? rows[firstUnpairedIndex] : undefined;
    if (pairedRow?.[0]) {
      pairedRow[1] = line;
      setChangedRanges(pairedRow[0], line);
      firstUnpairedIndex++;
    } else {
      rows.push([line.kind === "added" ? undefined : line, line.kind === "removed" ? undefined : line]);
      if (line.kind !== "removed") firstUnpairedIndex = rows.length;
    }
  }
  return rows;
}

function setChangedRanges(oldLine: Line, newLine: Line) {
  const tokenize = ({ text }: Line): string[] => text.match(/\w+|./gsu) ?? [];
  const oldTokens = tokenize(oldLine);
  const newTokens = tokenize(newLine);
  const minLength = Math.min(oldTokens.length, newTokens.length);
  let prefixCount = 0;
  let suffixCount = 0;
  while (prefixCount < minLength && oldTokens[prefixCount] === newTokens[prefixCount]) prefixCount++;
  while (suffixCount < minLength - prefixCount && oldTokens.at(-1 - suffixCount) === newTokens.at(-1 - suffixCount)) {
    suffixCount++;
  }
  const prefix = oldTokens.slice(0, prefixCount).join("");
  const suffix = oldTokens.slice(oldTokens.length - suffixCount).join("");
  // No range is set if less than a third of the shorter line is unchanged.
  if ((prefix + suffix).trim().length * 3 < Math.min(oldLine.text.trim().length, newLine.text.trim().length)) return;
  for (const line of [oldLine, newLine]) line.changedRange = [prefix.length, line.text.length - suffix.length];
}
