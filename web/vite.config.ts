import { defineConfig, type Plugin } from "vite";
import { compression } from "vite-plugin-compression2";

/** Fetches page.tsx along with the entry, which imports it only once it runs. */
const preloadPage: Plugin = {
  name: "preload-page",
  transformIndexHtml(_, { bundle = {} }) {
    const link = (rel: string) => (file: string) => ({
      tag: "link",
      injectTo: "head" as const,
      attrs: { rel, crossorigin: true, href: `/${file}` },
    });
    return Object.values(bundle).flatMap((chunk) =>
      chunk.type === "chunk" && chunk.name === "page"
        ? [
            link("modulepreload")(chunk.fileName),
            ...[...(chunk.viteMetadata?.importedCss ?? [])].map(link("stylesheet")),
          ]
        : [],
    );
  },
};

/** These sets of characters build themselves range by range, which would delay the first screen. */
const prebuildUnicode: Plugin = {
  name: "prebuild-unicode",
  enforce: "pre",
  async load(file) {
    if (!file.includes("/regenerate-unicode-properties/")) return;
    const { characters } = (await import(file)).default;
    const pattern = `/${characters.toString({ hasUnicodeFlag: true })}/u`;
    return `export default { characters: { contains: (code) => ${pattern}.test(String.fromCodePoint(code)) } };`;
  },
};

export default defineConfig({
  plugins: [preloadPage, prebuildUnicode, compression({ algorithms: ["brotliCompress", "gzip"] })],
  // A service worker's scope is the folder that it is served from.
  worker: { rolldownOptions: { output: { entryFileNames: "service-worker.js" } } },
  build: {
    target: "es2023",
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
    // xterm.js is most of the bundle, and the first screen needs it.
    chunkSizeWarningLimit: 1000,
  },
});
