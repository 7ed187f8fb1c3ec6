/**
 * Computes cell widths by the rules of server/terminal/width.rs. The Unicode data is bundled, because a browser's
 * Unicode version depends on its release.
 */

import type { IUnicodeVersionProvider } from "@xterm/xterm";
import { eastAsianWidth } from "get-east-asian-width";
import ignorable from "regenerate-unicode-properties/Binary_Property/Default_Ignorable_Code_Point.js";
import extending from "regenerate-unicode-properties/Binary_Property/Grapheme_Extend.js";

type Width = 0 | 1 | 2;

const ZERO_WIDTH_JOINER = 0x200d;
const EMOJI_SELECTOR = 0xfe0f;
/** Set in the packed state, above the 21 bits of the cluster's base code point, after a zero-width joiner. */
const AFTER_JOINER_FLAG = 1 << 21;

const isInRange = (codePoint: number, first: number, last: number) => codePoint >= first && codePoint <= last;
const isRegionalIndicator = (codePoint: number) => isInRange(codePoint, 0x1f1e6, 0x1f1ff);
const isSkinTone = (codePoint: number) => isInRange(codePoint, 0x1f3fb, 0x1f3ff);
const isPictograph = (codePoint: number) =>
  isInRange(codePoint, 0x2190, 0x2bff) || isInRange(codePoint, 0x1f300, 0x1faff);
const isHangulVowelOrFinal = (codePoint: number) =>
  isInRange(codePoint, 0x1160, 0x11ff) || isInRange(codePoint, 0xd7b0, 0xd7c6) || isInRange(codePoint, 0xd7cb, 0xd7fb);

/** Narrow emoji are all old, so every browser knows the same ones. */
const hasEmojiForm = (codePoint: number) =>
  /\p{Emoji}/u.test(String.fromCodePoint(codePoint)) && !isRegionalIndicator(codePoint);

/** The soft hyphen, the first Hangul filler, the Tifinagh joiner and the half-width voicing marks. */
const SPACING_MARKS = new Set([0xad, 0x115f, 0x2d7f, 0xff9e, 0xff9f]);

function computeWidth(codePoint: number): Width {
  const isMark = extending.characters.contains(codePoint) || ignorable.characters.contains(codePoint);
  if ((isMark && !SPACING_MARKS.has(codePoint)) || isHangulVowelOrFinal(codePoint)) return 0;
  return eastAsianWidth(codePoint);
}

const widthCache = new Map<number, Width>();

function wcwidth(codePoint: number): Width {
  if (codePoint < 0xa0) return 1;
  let width = widthCache.get(codePoint);
  if (width === undefined) {
    width = computeWidth(codePoint);
    widthCache.set(codePoint, width);
  }
  return width;
}

/** Packs xterm.js's character properties: our `state`, the cluster's `width`, and whether the character `joins` it. */
const packProperties = (state: number, width: number, joins: boolean) => (state << 3) | (width << 1) | Number(joins);

function charProperties(codePoint: number, preceding: number): number {
  const width = wcwidth(codePoint);
  if (codePoint < 0xa0) return packProperties(codePoint, width, false);
  const baseCodePoint = (preceding >> 3) & (AFTER_JOINER_FLAG - 1);
  const clusterWidth = (preceding >> 1) & 3;
  if (width === 0) {
    const widens = codePoint === EMOJI_SELECTOR && hasEmojiForm(baseCodePoint);
    return packProperties(
      codePoint === ZERO_WIDTH_JOINER ? baseCodePoint | AFTER_JOINER_FLAG : baseCodePoint,
      widens ? 2 : clusterWidth,
      true,
    );
  }
  const afterJoiner = ((preceding >> 3) & AFTER_JOINER_FLAG) !== 0;
  const joins =
    (isPictograph(baseCodePoint) && (isSkinTone(codePoint) || (afterJoiner && isPictograph(codePoint)))) ||
    (isRegionalIndicator(baseCodePoint) && isRegionalIndicator(codePoint) && clusterWidth === 1);
  return joins ? packProperties(baseCodePoint, 2, true) : packProperties(codePoint, width, false);
}

export const unicodeProvider: IUnicodeVersionProvider = { version: "agentgrid", wcwidth, charProperties };
