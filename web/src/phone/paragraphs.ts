/** Converts a terminal's rows to styled paragraphs, which a narrower screen can wrap again. */

import type { IBufferCell, IBufferLine, Terminal } from "@xterm/xterm";
import { getPaletteColor } from "../terminal/internals.ts";

export interface TextRun {
  text: string;
  classes: string;
  color?: string;
  background?: string;
}

export interface Paragraph {
  runs: TextRun[];
  /** The hanging indent of wrapped lines, in columns. */
  indent: number;
  /** Whether this is a horizontal rule or a box border, which is clipped instead of wrapped. */
  isRule: boolean;
}

/** Indentation, and a bullet or a number after it. */
const LINE_PREFIX = /^ *(?:(?:[^\p{L}\p{N}\s]|\d+\.) +)?/u;
const HORIZONTAL_RULE = /[─━═╌▀▄]{12}/;
/** Scripts that put no space between words. */
const UNSPACED_SCRIPT = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}]/u;
const MAX_INDENT_COLUMNS = 8;
/** Programs may wrap this many columns before the right edge. */
const WRAP_MARGIN_COLUMNS = 4;

function getCssColor(terminal: Terminal, isDefault: boolean, isPalette: boolean, value: number): string | undefined {
  if (isDefault) return undefined;
  return isPalette ? getPaletteColor(terminal, value) : `#${value.toString(16).padStart(6, "0")}`;
}

function buildRuns(terminal: Terminal, line: IBufferLine, columns: number, cell: IBufferCell): TextRun[] {
  const runs: TextRun[] = [];
  for (let x = 0; x < columns; x += cell.getWidth() || 1) {
    line.getCell(x, cell);
    const text = (!cell.isInvisible() && cell.getChars()) || " ";
    const color = getCssColor(terminal, cell.isFgDefault(), cell.isFgPalette(), cell.getFgColor());
    const background = getCssColor(terminal, cell.isBgDefault(), cell.isBgPalette(), cell.getBgColor());
    const styleClasses = [
      cell.isBold() && "bold",
      cell.isDim() && "dim",
      cell.isItalic() && "italic",
      cell.isInverse() && "inverse",
    ];
    const classes = [...styleClasses, color && "colored", background && "filled"].filter(Boolean).join(" ");
    const last = runs.at(-1);
    if (last?.classes === classes && last.color === color && last.background === background) last.text += text;
    else runs.push({ text, classes, color, background });
  }
  return runs;
}

function countUsedColumns(line: IBufferLine, cols: number, cell: IBufferCell): number {
  for (let column = cols - 1; column >= 0; column--) {
    const text = line.getCell(column, cell)?.getChars() ?? "";
    if (text.trim() !== "") return column + 1;
  }
  return 0;
}

/** Guesses whether a line break split one word into `before` and `after`. */
function isMidWord(before: string, after: string, lineWidth: number): boolean {
  const isPath = before.endsWith("/") && /[/_-]|\.\w/.test(after);
  const isUnspaced = UNSPACED_SCRIPT.test(before.slice(-1)) && UNSPACED_SCRIPT.test(after.charAt(0));
  return /\w-$/.test(before) || isPath || isUnspaced || before.length + after.length > lineWidth;
}

/** Returns `runs` with the leading whitespace replaced by `separator`. */
function replaceIndent(runs: TextRun[], separator: string): TextRun[] {
  const [first, ...rest] = runs.slice(runs.findIndex(({ text }) => text.trim()));
  return first ? [{ ...first, text: separator + first.text.trimStart() }, ...rest] : [];
}

/** Converts the last `rowCount` rows. Rows that the terminal or the program wrapped are joined. */
export function buildParagraphs(terminal: Terminal, rowCount: number): Paragraph[] {
  const buffer = terminal.buffer.active;
  const cell = buffer.getNullCell();
  const paragraphs: Paragraph[] = [];
  let previousRow = { usedColumnCount: 0, indent: 0, lastWord: "" };
  for (let y = Math.max(buffer.length - rowCount, 0); y < buffer.length; y++) {
    const line = buffer.getLine(y) as IBufferLine;
    const text = line.translateToString(true).trimEnd();
    const usedColumnCount = countUsedColumns(line, terminal.cols, cell);
    const runs = buildRuns(terminal, line, buffer.getLine(y + 1)?.isWrapped ? terminal.cols : usedColumnCount, cell);
    const indent = LINE_PREFIX.exec(text)?.[0].length ?? 0;
    const isRule = HORIZONTAL_RULE.test(text);
    const [, spaces = "", firstWord = ""] = /^( *)(\S*)/.exec(text) ?? [];
    const last = paragraphs.at(-1);
    // Agents indent their prose, which distinguishes it from a listing with long lines.
    const isContinuation =
      indent > 0 && indent === previousRow.indent && indent === spaces.length && !isRule && !last?.isRule;
    if (last && line.isWrapped) {
      last.runs.push(...runs);
    } else if (
      last &&
      isContinuation &&
      previousRow.usedColumnCount + firstWord.length >= terminal.cols - WRAP_MARGIN_COLUMNS
    ) {
      const separator = isMidWord(previousRow.lastWord, firstWord, terminal.cols - indent) ? "" : " ";
      last.runs.push(...replaceIndent(runs, separator));
    } else if (text || last?.runs.length) {
      paragraphs.push({ runs, indent: Math.min(indent || 2, MAX_INDENT_COLUMNS), isRule });
    }
    previousRow = { usedColumnCount, indent, lastWord: text.slice(text.lastIndexOf(" ") + 1) };
  }
  if (paragraphs.at(-1)?.runs.length === 0) paragraphs.pop();
  return paragraphs;
}
