import { Download } from "lucide-react";
import type { ReactNode } from "react";
import { viewerDownloads } from "#server/workspace/access/viewers.ts";
import { Button } from "./button.tsx";
import { queryOf } from "./format.ts";
import { useMasked } from "./viewer.ts";

interface ExportButtonProps {
  /** Under `/api/v1`. */
  path: string;
  /** The filters and the sort of the table beside it. */
  query: Parameters<typeof queryOf>[0];
  /** That table's rows: undefined while they load. */
  rows: readonly unknown[] | undefined;
}

export function ExportButton({ path, query, rows }: ExportButtonProps): ReactNode {
  if (useMasked() && !viewerDownloads.includes(path)) return null;
  // It keeps its place, so that nothing moves while someone types a search.
  if (rows?.length === 0)
    return (
      <Button disabled icon={Download}>
        Export
      </Button>
    );
  return (
    <Button asChild icon={Download}>
      <a download href={`/api/v1${path}?${queryOf(query)}`}>
        Export
      </a>
    </Button>
  );
}
