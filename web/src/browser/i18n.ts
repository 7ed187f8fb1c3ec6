type Language = "en" | "ja";

/** The first of the browser's languages that the page supports. */
export const language: Language =
  navigator.languages.map((tag) => tag.split("-")[0]).find((code) => code === "en" || code === "ja") ?? "en";

/** Returns the table for `language`. The English table defines the type of the others. */
export function defineMessages<Table>(tables: { en: Table; ja: NoInfer<Table> }): Table {
  return tables[language];
}

/** Defers `build` until the first call, because constructing an `Intl` formatter would delay the page load. */
export function createLazyFormatter(build: () => { format: (value: number) => string }) {
  let formatter: ReturnType<typeof build> | undefined;
  return (value: number) => {
    formatter ??= build();
    return formatter.format(value);
  };
}

export const formatDateTime = createLazyFormatter(
  () => new Intl.DateTimeFormat(language, { month: "short", day: "numeric", hour: "numeric", minute: "numeric" }),
);
