import { defineConfig } from "vite";

// These headers let the optimizer use all cores. Without them it uses one.
const headers = { "Cross-Origin-Opener-Policy": "same-origin", "Cross-Origin-Embedder-Policy": "require-corp" };

export default defineConfig({
  base: "./",
  build: { chunkSizeWarningLimit: 1000 },
  preview: { headers },
  worker: { format: "es" },
});
