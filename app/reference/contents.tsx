"use client";

import { Search } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import type { Document } from "#server/platform/text/openapi.ts";
import { Kbd } from "../_ui/button.tsx";
import { Input } from "../_ui/inputs.tsx";
import { LogoMark } from "../_ui/logo.tsx";
import { useHotkey } from "../_ui/use-hotkey.ts";
import { Method } from "./method.tsx";
import { findEndpoints } from "./search.ts";

const link =
  "flex min-h-7 items-center gap-2 rounded-md px-2 py-1 text-muted -outline-offset-2 hover:bg-hover hover:text-ink aria-[current=page]:bg-hover aria-[current=page]:font-medium aria-[current=page]:text-ink";

const reveal = (element: HTMLElement | null): void => element?.scrollIntoView({ block: "nearest" });

export function Brand(): ReactNode {
  return (
    <p className="flex items-center gap-2 text-base font-semibold tracking-tight">
      <LogoMark className="size-6" />
      Belfry <span className="font-normal text-muted">API reference</span>
    </p>
  );
}

interface ContentsProps {
  document: Document;
  openId: string | undefined;
  onNavigate?: () => void;
}

export function Contents({ document, openId, onNavigate }: ContentsProps): ReactNode {
  const [query, setQuery] = useState("");
  const search = useRef<HTMLInputElement>(null);
  const list = useRef<HTMLElement>(null);
  useHotkey("/", () => search.current?.focus());
  useHotkey("mod+k", () => search.current?.select());
  const found = findEndpoints(document, query);
  const sections = document.tags
    .map(({ name }) => ({ name, endpoints: found.filter(({ tags }) => tags.includes(name)) }))
    .filter(({ endpoints }) => endpoints.length > 0);

  return (
    <div className="flex h-full flex-col">
      <div className="flex flex-col gap-4 px-4 pt-5 pb-3">
        <Brand />
        <div role="search" className="relative">
          <Search className="pointer-events-none absolute top-2 left-2.5 text-faint" />
          <Input
            ref={search}
            aria-label="Search the endpoints"
            placeholder="Search names, paths and fields"
            autoComplete="off"
            className="px-8"
            value={query}
            onChange={(event) => setQuery(event.target.value)}
            onKeyDown={({ key }) => {
              if (key === "Enter") list.current?.querySelector("a")?.click();
              if (key === "Escape") setQuery("");
            }}
          />
          <Kbd className="absolute top-1.75 right-2 text-muted max-lg:hidden">/</Kbd>
        </div>
      </div>
      <nav ref={list} aria-label="Endpoints" className="min-h-0 flex-1 overflow-y-auto px-2 pb-6">
        {query.trim() === "" && (
          <a
            href="#introduction"
            aria-current={openId ? undefined : "page"}
            className={link}
            onClick={onNavigate}
          >
            Introduction
          </a>
        )}
        <p role="status" className="px-2 text-muted">
          {sections.length === 0 && "No endpoint matches."}
        </p>
        {sections.map(({ name, endpoints }) => (
          <section key={name}>
            <h2 className="px-2 pt-4 pb-1 text-xs font-semibold">{name}</h2>
            {endpoints.map(({ operationId, method, summary }) => (
              <a
                key={operationId}
                ref={operationId === openId ? reveal : undefined}
                href={`#${operationId}`}
                aria-current={operationId === openId ? "page" : undefined}
                className={link}
                onClick={onNavigate}
              >
                <Method method={method} className="w-11 text-[10px]/4.5" /> {summary}
              </a>
            ))}
          </section>
        ))}
      </nav>
    </div>
  );
}
