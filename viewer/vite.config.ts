import { defineConfig } from "vite";

// The bundle is committed, so its names are fixed and its content depends only on the sources.
export default defineConfig({
  base: "./",
  build: {
    outDir: "../src/traceglass/server/static",
    emptyOutDir: true,
    target: "es2022",
    modulePreload: false,
    license: { fileName: "licenses.txt" },
    rollupOptions: { output: { entryFileNames: "viewer.js", assetFileNames: "viewer[extname]" } },
  },
});
