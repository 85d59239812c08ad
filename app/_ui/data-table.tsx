"use client";

import { SearchX } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "./button.tsx";
import { cn } from "./cn.ts";
import { formatNumber } from "./format.ts";
import { Checkbox } from "./inputs.tsx";
import { MoreButton, type Paging } from "./more-button.tsx";
import { SelectionBar } from "./selection-bar.tsx";
import type { Selection } from "./selection.ts";
import { ariaSort, type Sortable, SortButton, SortChip, type Sorting } from "./sorting.tsx";
import { EmptyState, ErrorState, Skeleton } from "./states.tsx";

export interface Column<Row, Sort extends string = string> extends Sortable<Sort> {
  cell: (row: Row) => ReactNode;
  /** "right" is for figures, and "actions" for a last column of buttons, whose header is not shown. */
  align?: "right" | "actions";
  hideOnPhone?: boolean;
  /** On a phone it has the whole width and no label, for what explains itself, such as an address. */
  bareOnPhone?: boolean;
  /** On a phone it sits beside the row's heading, for actions that are only an icon or two. */
  cornerOnPhone?: boolean;
  /** For its cells: a width, usually. */
  className?: string;
}

/** What `usePaged` or `useQuery` returned. */
export interface TableQuery extends Paging {
  error: unknown;
  refetch: () => unknown;
  isPlaceholderData?: boolean;
}

interface DataTableProps<Row> {
  label: string;
  columns: Column<Row>[];
  /** Undefined while they load. */
  rows: readonly Row[] | undefined;
  query?: TableQuery;
  rowKey: (row: Row) => string | number;
  /** Makes the whole row a link, named by its first cell. */
  href?: (row: Row) => string;
  /** An `EmptyState` for "nothing yet". */
  empty?: ReactNode;
  /** From `useUrlFilters`: tells "nothing matches" from "nothing yet". */
  filters?: { active: boolean; clear: () => void };
  /** From `useSorting`. Without it, no header sorts. */
  sorting?: Sorting;
  selection?: Selection;
  /** The buttons that act on the selection. */
  bulkActions?: ReactNode;
  /** How many rows match in all, if that is known. */
  total?: number;
}

const cellPadding = "sm:px-3 sm:first:pl-4 sm:last:pr-4";

export function DataTable<Row>(props: DataTableProps<Row>): ReactNode {
  const { label, columns, rows, query, rowKey, sorting, selection, total } = props;
  if (rows?.length === 0 || (!rows && query?.error)) {
    return (
      <div className="rounded-xl border shadow-card">
        <NoRows {...props} />
      </div>
    );
  }

  const keys = rows?.map((row) => String(rowKey(row))) ?? [];
  const ticked = new Set(selection?.all ? keys : selection?.keys);
  const everyTicked = keys.length > 0 && keys.every((key) => ticked.has(key));
  const toggle = (key: string): void =>
    selection?.set(ticked.has(key) ? [...ticked].filter((other) => other !== key) : [...ticked, key]);

  return (
    <div className="min-w-0 rounded-xl border shadow-card">
      {sorting && keys.length !== 1 && <SortChip columns={columns} sorting={sorting} />}
      <div className="relative overflow-x-auto rounded-[11px]">
        <table
          aria-label={label}
          aria-busy={!rows || query?.isPlaceholderData}
          className="w-full max-sm:block"
        >
          <thead className="bg-subtle text-left text-xs whitespace-nowrap text-muted max-sm:hidden">
            {/* The rows decide how wide each column is, and would move its button. */}
            <tr className={cn("h-9 border-b", !rows && "*:invisible")}>
              {selection && (
                <th className="w-8 pl-4">
                  <Checkbox
                    aria-label="Select every row"
                    checked={everyTicked}
                    onChange={() => selection.set(everyTicked ? [] : keys)}
                  />
                </th>
              )}
              {columns.map(({ header, align, sort }) => (
                <th
                  key={header}
                  aria-sort={ariaSort(sort, sorting)}
                  className={cn("font-medium", cellPadding, align && "text-right")}
                >
                  {sorting && sort ? (
                    <SortButton
                      header={header}
                      first={sort}
                      sorting={sorting}
                      alignRight={align === "right"}
                    />
                  ) : (
                    <span className={cn(align === "actions" && "sr-only")}>{header}</span>
                  )}
                </th>
              ))}
            </tr>
          </thead>
          <tbody className="divide-y max-sm:block">
            {rows?.map((row) => {
              const key = String(rowKey(row));
              const tick = selection && (
                <Checkbox aria-label="Select row" checked={ticked.has(key)} onChange={() => toggle(key)} />
              );
              return <TableRow key={key} row={row} columns={columns} href={props.href?.(row)} tick={tick} />;
            }) ?? <SkeletonRows span={columns.length + (selection ? 1 : 0)} />}
          </tbody>
        </table>
      </div>
      {query?.hasNextPage && (
        <div className="flex items-center justify-between border-t px-4 py-2 text-xs text-muted">
          {`Showing ${formatNumber(keys.length)}${total === undefined ? "" : ` of ${formatNumber(total)}`}`}
          <MoreButton size="sm" query={query}>
            Show more
          </MoreButton>
        </div>
      )}
      {rows && selection && ticked.size > 0 && (
        <SelectionBar selection={selection} keys={keys} total={total} hasMore={Boolean(query?.hasNextPage)}>
          {props.bulkActions}
        </SelectionBar>
      )}
    </div>
  );
}

function NoRows<Row>({ rows, query, filters, empty }: DataTableProps<Row>): ReactNode {
  if (!rows && query) return <ErrorState error={query.error} retry={query.refetch} />;
  if (!filters?.active) return empty;
  return (
    <EmptyState
      icon={SearchX}
      manual={false}
      title="Nothing matches"
      action={<Button onClick={filters.clear}>Clear filters</Button>}
    >
      Try fewer filters, or other words.
    </EmptyState>
  );
}

function SkeletonRows({ span }: { span: number }): ReactNode {
  return ["w-2/3", "w-1/2", "w-3/5", "w-2/5"].map((width) => (
    <tr key={width} className="max-sm:block">
      <td colSpan={span} className="px-4 py-3.5 max-sm:block">
        <Skeleton className={cn("h-4", width)} />
      </td>
    </tr>
  ));
}

interface TableRowProps<Row> {
  row: Row;
  columns: Column<Row>[];
  href: string | undefined;
  tick: ReactNode;
}

/** On a phone the first cell is the row's heading, and the others stack under it beside their labels. */
function TableRow<Row>({ row, columns, href, tick }: TableRowProps<Row>): ReactNode {
  const hasCorner = columns.some(({ cornerOnPhone }) => cornerOnPhone);
  return (
    <tr
      className={cn(
        "relative has-[td:first-child_:checked]:bg-accent-soft max-sm:flex max-sm:flex-col max-sm:gap-1.5 max-sm:px-4 max-sm:py-3 sm:h-11",
        href && "hover:bg-subtle",
        tick && "max-sm:pl-11",
      )}
    >
      {tick && <td className="relative z-1 max-sm:absolute max-sm:top-3.5 max-sm:left-4 sm:pl-4">{tick}</td>}
      {columns.map(({ header, cell, align, hideOnPhone, bareOnPhone, cornerOnPhone, className }, index) => (
        <td
          key={header}
          data-label={header}
          className={cn(
            cellPadding,
            "sm:py-2",
            className,
            "max-sm:w-auto max-sm:max-w-none max-sm:wrap-anywhere max-sm:empty:hidden [&_:is(button,input,select,time)]:relative",
            index === 0 ? "font-medium" : "max-sm:flex max-sm:items-center max-sm:gap-3 [&_a]:relative",
            index === 0 && hasCorner && "max-sm:pr-14",
            index > 0 &&
              align !== "actions" &&
              !bareOnPhone &&
              "max-sm:before:w-24 max-sm:before:shrink-0 max-sm:before:text-xs max-sm:before:text-muted max-sm:before:content-[attr(data-label)]",
            align === "right" && "tabular-nums sm:text-right",
            align === "actions" && "whitespace-nowrap sm:w-0 sm:py-0 sm:text-right",
            hideOnPhone && "max-sm:hidden",
            cornerOnPhone && "max-sm:absolute max-sm:top-1.5 max-sm:right-2",
          )}
        >
          {index === 0 && href ? (
            <Link
              href={href}
              prefetch={false}
              className="block outline-none after:absolute after:inset-0 after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2"
            >
              {cell(row)}
            </Link>
          ) : (
            cell(row)
          )}
        </td>
      ))}
    </tr>
  );
}
