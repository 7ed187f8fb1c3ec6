// The rules for the page's modules. `server/architecture_tests/` checks the server's.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@playwright/test";

const ENTRY_MODULES = ["main", "page", "App"];

const getProjectUrl = (path) => new URL(`../../${path}`, import.meta.url);
const readProjectFile = (path) => readFileSync(getProjectUrl(path), "utf8");
const listFiles = (directory) =>
  readdirSync(getProjectUrl(directory), { recursive: true }).filter((file) => file.includes("."));
const getModuleName = (file) => file.match(/\w+/)[0];

/** Returns the relative imports in `source`, resolved against the directory of `file`. */
function listRelativeImports(file, source) {
  return [...source.matchAll(/\b(?:from |import[ (])"(\.[^"]+)"/g)].map(([, path]) => join(dirname(file), path));
}

test("the architecture lists every directory of web/src, and each uses only those below it", () => {
  const [table] = readProjectFile("docs/architecture.md").split("## Page\n")[1].split("\n## ");
  const layers = [...ENTRY_MODULES, ...[...table.matchAll(/^\| `(\w+)`/gm)].map(([, name]) => name)];
  const files = listFiles("web/src");
  expect(layers.toSorted()).toEqual([...new Set(files.map(getModuleName))].sort());
  const violations = files.flatMap((file) => {
    const higherLayers = layers.slice(0, layers.indexOf(getModuleName(file)));
    const usedModules = listRelativeImports(file, readProjectFile(`web/src/${file}`)).map(getModuleName);
    return usedModules.filter((name) => higherLayers.includes(name)).map((name) => `${file} uses ${name}`);
  });
  expect(violations).toEqual([]);
});

/** Maps each TypeScript file of `web/src`, without its extension, to the modules that it imports. */
function buildPageImportGraph() {
  const removeExtension = (path) => path.replace(/\.tsx?$/, "");
  const graph = new Map();
  for (const file of listFiles("web/src").filter((file) => /\.tsx?$/.test(file))) {
    const importedPaths = listRelativeImports(file, readProjectFile(`web/src/${file}`));
    graph.set(removeExtension(file), importedPaths.map(removeExtension));
  }
  return graph;
}

/** Returns one cycle, as `a -> b -> a`, for each back edge of a depth-first search of `graph`. */
function findCycles(graph) {
  const cycles = [];
  const visited = new Set();
  function visit(node, ancestors) {
    if (ancestors.includes(node)) cycles.push([...ancestors.slice(ancestors.indexOf(node)), node].join(" -> "));
    if (visited.has(node)) return;
    visited.add(node);
    for (const successor of graph.get(node) ?? []) visit(successor, [...ancestors, node]);
  }
  for (const node of graph.keys()) visit(node, []);
  return cycles;
}

test("web/src has no import cycle, including type-only and dynamic imports", () => {
  expect(findCycles(buildPageImportGraph())).toEqual([]);
});
