import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { failureOf } from "./api.ts";
import { Button } from "./button.tsx";
import { cn } from "./cn.ts";
import { ManualLink } from "./manual-link.tsx";

interface SkeletonProps {
  className: string;
  /** It stands for code of unknown height, which `ShownWhole` should wait for. */
  awaited?: true;
}

export function Skeleton({ className, awaited }: SkeletonProps): ReactNode {
  return (
    <span
      aria-hidden
      data-awaited={awaited}
      className={cn("block animate-pulse rounded-md bg-hover", className)}
    />
  );
}

/** Stands for a page, or a large part of one, that is on its way. */
export function Placeholder({ className }: { className?: string }): ReactNode {
  return (
    <div role="status" aria-label="Loading" className={cn("flex flex-col gap-4 noscript:hidden", className)}>
      <Skeleton className="h-7 w-56" />
      <Skeleton className="h-4 w-2/3" />
      <Skeleton className="h-36" />
    </div>
  );
}

interface EmptyStateProps {
  icon: LucideIcon;
  title: string;
  /** The first thing to do. */
  action?: ReactNode;
  /** The page of the manual to offer, if not its section's. `false` where the state is not "nothing yet". */
  manual?: string | false;
  /** Stands for a whole page, so its title is the page's. */
  page?: boolean;
  children?: ReactNode;
}

export function EmptyState({
  icon: Icon,
  title,
  action,
  manual,
  page,
  children,
}: EmptyStateProps): ReactNode {
  const Title = page ? "h1" : "p";
  return (
    <div className="flex flex-col items-center px-6 py-12 text-center">
      <span className="mb-2 flex size-11 items-center justify-center rounded-full border bg-subtle text-muted outline outline-offset-6 outline-line/60">
        <Icon className="size-5" />
      </span>
      {page && <title>{`${title} · Belfry`}</title>}
      <Title className="mt-4 font-semibold">{title}</Title>
      {children && <div className="mt-1 max-w-md text-balance wrap-anywhere text-muted">{children}</div>}
      {action && <div className="mt-5 flex flex-wrap justify-center gap-2">{action}</div>}
      {manual !== false && <ManualLink page={manual} className="mt-3 text-muted" />}
    </div>
  );
}

interface ErrorStateProps extends Pick<EmptyStateProps, "page"> {
  error: unknown;
  retry: () => unknown;
}

/** Asking again would get the same answer. */
const lastingCodes = new Set<string | undefined>(["not_found", "bad_request", "invalid", "too_large"]);

export function ErrorState({ error, retry, page }: ErrorStateProps): ReactNode {
  const { code, message } = failureOf(error);
  const missing = code === "not_found";
  return (
    <div role="alert">
      <EmptyState
        page={page}
        manual={false}
        icon={missing ? SearchX : CircleAlert}
        title={missing ? "Not found" : "This could not be loaded"}
        action={!lastingCodes.has(code) && <Button onClick={() => void retry()}>Try again</Button>}
      >
        {message}
      </EmptyState>
    </div>
  );
}

interface LoadedProps<Data> {
  query: { data: Data | undefined; error: unknown; refetch: () => unknown };
  /** Stands for a whole page, so its placeholder has a page's margins. */
  page?: boolean;
  children: (data: Data) => ReactNode;
}

/** Shows a skeleton, then the query's data or its failure. */
export function Loaded<Data>({ query, page, children }: LoadedProps<Data>): ReactNode {
  if (query.data !== undefined) return children(query.data);
  return (
    <div className={cn(page && "mx-auto w-full max-w-7xl px-4 py-7 sm:px-8")}>
      {query.error ? (
        <ErrorState error={query.error} retry={query.refetch} page={page} />
      ) : (
        <>
          {page && <title>Belfry</title>}
          <Placeholder />
        </>
      )}
    </div>
  );
}
