import type { ApiError } from "../../types";

const MAX_LISTED_NAMES = 20;

/** Returns the Japanese text of an error that caused another. */
export type DescribeCause = (cause: ApiError) => string;

/** One function for each kind of `Details`, so that a kind without a translation fails to compile. */
export type Translations<Details extends { kind: string }> = {
  [Kind in Details["kind"]]: (details: Extract<Details, { kind: Kind }>, describe: DescribeCause) => string;
};

export function formatList(names: string[]): string {
  const listed = names.slice(0, MAX_LISTED_NAMES).join(", ");
  const remainder = names.length - MAX_LISTED_NAMES;
  return remainder > 0 ? `\`${listed}\` ほか ${remainder} 件` : `\`${listed}\``;
}
