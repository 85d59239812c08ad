// This is JavaScript because Next would load its compiler into the running server to read TypeScript.

/** @type {import("next").NextConfig} */
const config = {
  poweredByHeader: false,
  devIndicators: false,
  // `npm run typecheck` checks the whole project; doing it again would only slow the first start.
  typescript: { ignoreBuildErrors: true },
  experimental: { preloadEntriesOnStart: false, optimizePackageImports: ["radix-ui"] },
  // Browsers ask for it between pages, whatever icon a page names.
  rewrites: () => [{ source: "/favicon.ico", destination: "/icon.svg" }],
};

export default config;
