// Syntax highlighting. Each grammar is fetched when a file first needs it.

import type { LanguageFn } from "highlight.js";
import { createLowlight } from "lowlight";

/** Grammar loaders, keyed by a space-separated list of extensions and file names. */
const GRAMMARS: Record<string, () => Promise<{ default: LanguageFn }>> = {
  "sh bash zsh": () => import("highlight.js/lib/languages/bash"),
  "c h cc cpp cxx hh hpp": () => import("highlight.js/lib/languages/cpp"),
  cs: () => import("highlight.js/lib/languages/csharp"),
  "css scss less": () => import("highlight.js/lib/languages/scss"),
  dart: () => import("highlight.js/lib/languages/dart"),
  dockerfile: () => import("highlight.js/lib/languages/dockerfile"),
  "ex exs": () => import("highlight.js/lib/languages/elixir"),
  go: () => import("highlight.js/lib/languages/go"),
  hs: () => import("highlight.js/lib/languages/haskell"),
  "toml ini cfg env": () => import("highlight.js/lib/languages/ini"),
  java: () => import("highlight.js/lib/languages/java"),
  "json jsonc jsonl": () => import("highlight.js/lib/languages/json"),
  "kt kts": () => import("highlight.js/lib/languages/kotlin"),
  lua: () => import("highlight.js/lib/languages/lua"),
  "makefile mk": () => import("highlight.js/lib/languages/makefile"),
  "md mdx": () => import("highlight.js/lib/languages/markdown"),
  php: () => import("highlight.js/lib/languages/php"),
  "py pyi": () => import("highlight.js/lib/languages/python"),
  "rb gemfile rakefile": () => import("highlight.js/lib/languages/ruby"),
  rs: () => import("highlight.js/lib/languages/rust"),
  scala: () => import("highlight.js/lib/languages/scala"),
  sql: () => import("highlight.js/lib/languages/sql"),
  swift: () => import("highlight.js/lib/languages/swift"),
  "js jsx mjs cjs ts tsx mts cts": () => import("highlight.js/lib/languages/typescript"),
  "html htm xml svg vue svelte": () => import("highlight.js/lib/languages/xml"),
  "yml yaml": () => import("highlight.js/lib/languages/yaml"),
};

export interface Token {
  text: string;
  /** The CSS classes that colour `text`, separated by spaces. */
  classes: string;
}

/** Tokenizes consecutive lines together, so that a string or a comment may span them. */
export type Highlighter = (lines: string[]) => Token[][];

const lowlight = createLowlight();
type Node = ReturnType<typeof lowlight.highlight>["children"][number];

export async function loadHighlighter(extension: string): Promise<Highlighter | undefined> {
  const [, load] = Object.entries(GRAMMARS).find(([names]) => names.split(" ").includes(extension)) ?? [];
  if (!load) return undefined;
  if (!lowlight.listLanguages().includes(extension)) lowlight.register(extension, (await load()).default);
  return (lines) => {
    const tokens: Token[][] = [[]];
    function collectTokens(node: Node, classes: string) {
      if (node.type === "element") {
        for (const child of node.children) collectTokens(child, [node.properties.className].flat().join(" "));
      } else if (node.type === "text") {
        node.value.split("\n").forEach((text, index) => {
          if (index > 0) tokens.push([]);
          tokens.at(-1)?.push({ text, classes });
        });
      }
    }
    for (const node of lowlight.highlight(extension, lines.join("\n")).children) collectTokens(node, "");
    return tokens;
  };
}
