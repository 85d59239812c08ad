"use client";

import type { createApiReference } from "@scalar/api-reference";
import { useQuery } from "@tanstack/react-query";
import { useTheme } from "next-themes";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { type Document, endpointsOf } from "#server/platform/text/openapi.ts";
import { queryClient } from "../_ui/api.ts";
import { Loaded } from "../_ui/states.tsx";
import { keepAccessible } from "./accessibility.ts";
import { callsOf } from "./calls.ts";
import "./reference.css";

declare const Scalar: { createApiReference: typeof createApiReference };

/** Scalar's own bundle is served as it is, so the build does not read it and no other page shares it. */
function loadScalar(): Promise<unknown> {
  const { pathname } = new URL(
    "../../node_modules/@scalar/api-reference/dist/browser/standalone.js",
    import.meta.url,
  );
  return new Promise((onload, reject) => {
    const onerror = (): void => reject(new Error("The reference's script could not be loaded."));
    document.head.append(Object.assign(document.createElement("script"), { src: pathname, onload, onerror }));
  });
}

/** The OpenAPI document, with each endpoint's scope and its calls where Scalar shows them. */
async function loadDocument(): Promise<Document> {
  const [response] = await Promise.all([fetch("/api/v1/openapi.json"), loadScalar()]);
  const api = (await response.json()) as Document;
  api.info.description = api.info.description.replace("under API keys", "under [API keys](/keys)");
  for (const endpoint of endpointsOf(api)) {
    const { curl, typescript } = callsOf(api, endpoint);
    Object.assign(api.paths[endpoint.path]?.[endpoint.method.toLowerCase()] ?? {}, {
      "x-badges": [{ name: `Scope: ${endpoint.security[0]?.apiKey[0] ?? "any"}` }],
      "x-codeSamples": [
        { lang: "shell", label: "curl", source: curl },
        { lang: "typescript", label: "TypeScript", source: typescript },
      ],
    });
  }
  return api;
}

/** Everything that would reach another host is off: fonts, telemetry, the assistant, the tools and the client. */
const offline = {
  withDefaultFonts: false,
  telemetry: false,
  agent: { disabled: true },
  mcp: { disabled: true },
  showDeveloperTools: "never",
  hideClientButton: true,
  hideTestRequestButton: true,
} as const;

function configurationOf(api: Document, isDark: boolean): Parameters<typeof createApiReference>[1] {
  const endpoints = endpointsOf(api);
  return {
    ...offline,
    content: { ...api },
    theme: "none",
    forceDarkModeState: isDark ? "dark" : "light",
    hideDarkModeToggle: true,
    hiddenClients: true,
    documentDownloadType: "json",
    generateOperationSlug: ({ operationId, path }) => operationId ?? path,
    // A link may name an endpoint alone, as `#sendNotification` does.
    redirect(address) {
      const endpoint = endpoints.find(({ operationId }) => address.endsWith(`#${operationId}`));
      const tag = endpoint?.tags[0]?.toLowerCase().replaceAll(" ", "-");
      return endpoint && address.replace("#", `#tag/${tag}/`);
    },
  };
}

function ScalarView({ api }: { api: Document }): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  // The colours follow a later change by themselves, so the page is not drawn again for one.
  const [isDark] = useState(useTheme().resolvedTheme === "dark");
  useEffect(() => (frame.current ? keepAccessible(frame.current) : undefined), []);
  useEffect(() => {
    if (!frame.current) return undefined;
    const reference = Scalar.createApiReference(frame.current, configurationOf(api, isDark));
    return () => reference.destroy();
  }, [api, isDark]);
  return <div ref={frame} />;
}

export function Reference(): ReactNode {
  const query = useQuery({ queryKey: ["openapi"], queryFn: loadDocument, staleTime: Infinity }, queryClient);
  return (
    <Loaded page query={query}>
      {(api) => <ScalarView api={api} />}
    </Loaded>
  );
}
