import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { getUntypedClient } from "@trpc/client";
import { useEffect } from "react";
import type { Page } from "#server/platform/db/pagination.ts";
import { api } from "./api.ts";
import type { TableQuery } from "./data-table.tsx";

interface ListProcedure {
  "~types": { input: unknown; output: Page<unknown> };
  pathKey(): readonly unknown[];
}
type PageOf<Procedure extends ListProcedure> = Procedure["~types"]["output"];
type RowOf<Procedure extends ListProcedure> = PageOf<Procedure>["data"][number];

export interface Paged<Procedure extends ListProcedure> extends TableQuery {
  rows: RowOf<Procedure>[] | undefined;
  firstPage: PageOf<Procedure> | undefined;
  lastPage: PageOf<Procedure> | undefined;
}

export const usualPageSize = 50;

/** Reads a list a page at a time. `pollMs` gives the time until the next refresh, or false for none. */
export function usePaged<Procedure extends ListProcedure>(
  procedure: Procedure,
  input: Procedure["~types"]["input"] & object,
  pollMs?: (rows: RowOf<Procedure>[], pages: number) => number | false,
): Paged<Procedure> {
  const path = procedure.pathKey()[0] as string[];
  const query = useInfiniteQuery({
    queryKey: [path, { input, type: "infinite" }],
    queryFn: ({ pageParam: cursor }) =>
      getUntypedClient(api).query(path.join("."), { ...input, cursor }) as Promise<PageOf<Procedure>>,
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.nextCursor,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) =>
      pollMs?.(state.data?.pages.flatMap((page) => page.data) ?? [], state.data?.pages.length ?? 0) ?? false,
  });
  const pages = query.data?.pages;
  const rows = pages?.flatMap((page) => page.data);
  const lastPage = pages?.at(-1);

  // A search for something rare comes back in short pages. It goes on by itself, and is not empty until it ends.
  const { hasNextPage, isFetchingNextPage, isPlaceholderData, fetchNextPage, error } = query;
  const wanted = Number((input as { limit?: unknown }).limit ?? usualPageSize);
  const isShort = lastPage?.data.length === 0 || (rows?.length ?? 0) < wanted;
  const isSearching = hasNextPage && isShort && !isPlaceholderData && !error;
  useEffect(() => {
    if (isSearching && !isFetchingNextPage) void fetchNextPage();
  }, [isSearching, isFetchingNextPage, fetchNextPage, lastPage]);

  const isUndecided = rows?.length === 0 && Boolean(lastPage?.nextCursor);
  return { ...query, rows: isUndecided ? undefined : rows, firstPage: pages?.[0], lastPage };
}
