"use client";

import { useQuery } from "@tanstack/react-query";
import { Menu } from "lucide-react";
import { Dialog } from "radix-ui";
import { type ReactNode, useEffect, useState, useSyncExternalStore } from "react";
import { type Document, endpointsOf } from "#server/platform/text/openapi.ts";
import { queryClient } from "../_ui/api.ts";
import { Button } from "../_ui/button.tsx";
import { Loaded } from "../_ui/states.tsx";
import { Brand, Contents } from "./contents.tsx";
import { EndpointView } from "./endpoint.tsx";
import { Introduction } from "./introduction.tsx";

async function fetchDocument(): Promise<Document> {
  return (await (await fetch("/api/v1/openapi.json")).json()) as Document;
}

function watchHash(onChange: () => void): () => void {
  addEventListener("hashchange", onChange);
  return () => removeEventListener("hashchange", onChange);
}

function Frame({ document }: { document: Document }): ReactNode {
  const openId = useSyncExternalStore(watchHash, () => location.hash.slice(1));
  const [menuOpen, setMenuOpen] = useState(false);
  const endpoint = endpointsOf(document).find(({ operationId }) => operationId === openId);
  useEffect(() => {
    scrollTo(0, 0);
  }, [openId]);

  return (
    <div className="flex min-h-dvh flex-col lg:py-2 lg:pr-2 lg:pl-76">
      <header className="sticky top-0 z-30 flex h-12 items-center justify-between border-b bg-canvas px-3 lg:hidden">
        <Brand />
        <Dialog.Root open={menuOpen} onOpenChange={setMenuOpen}>
          <Dialog.Trigger asChild>
            <Button icon={Menu}>Endpoints</Button>
          </Dialog.Trigger>
          <Dialog.Portal>
            <Dialog.Overlay className="fixed inset-0 z-40 bg-black/45" />
            <Dialog.Content
              aria-describedby={undefined}
              className="fixed inset-y-0 left-0 z-40 w-76 bg-canvas shadow-pop"
            >
              <Dialog.Title className="sr-only">Endpoints</Dialog.Title>
              <Contents
                document={document}
                openId={endpoint?.operationId}
                onNavigate={() => setMenuOpen(false)}
              />
            </Dialog.Content>
          </Dialog.Portal>
        </Dialog.Root>
      </header>
      <aside className="fixed inset-y-0 left-0 w-76 max-lg:hidden">
        <Button
          className="fixed top-2 left-2 z-50 not-focus:sr-only"
          onClick={() => window.document.querySelector("main")?.focus()}
        >
          Skip to the content
        </Button>
        <Contents document={document} openId={endpoint?.operationId} />
      </aside>
      <main
        tabIndex={-1}
        className="min-w-0 flex-1 bg-surface outline-none lg:rounded-xl lg:border lg:shadow-card"
      >
        <div className="mx-auto max-w-7xl px-4 py-7 sm:px-10 sm:py-10">
          {endpoint ? (
            <EndpointView key={openId} document={document} endpoint={endpoint} />
          ) : (
            <Introduction document={document} />
          )}
        </div>
      </main>
    </div>
  );
}

export function Reference(): ReactNode {
  const query = useQuery({ queryKey: ["openapi"], queryFn: fetchDocument, staleTime: Infinity }, queryClient);
  return (
    <Loaded page query={query}>
      {(document) => <Frame document={document} />}
    </Loaded>
  );
}
