import { ChevronLeft } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { cn } from "./cn.ts";
import { ShownWhole } from "./shown-whole.tsx";

export interface PageProps {
  title: string;
  /** Tells it from others of the same title, in the browser's tabs and history. */
  part?: string;
  description?: ReactNode;
  /** The list that this page belongs to. */
  back?: { href: string; label: string };
  /** Beside the title: a status, usually. */
  badge?: ReactNode;
  /** At most one of them is primary. */
  actions?: ReactNode;
  /** Uses the whole window, for an editor. */
  wide?: boolean;
  children?: ReactNode;
}

/** A console page: its header and the browser tab's title, above evenly spaced children. */
export function Page({
  title,
  part,
  description,
  back,
  badge,
  actions,
  wide,
  children,
}: PageProps): ReactNode {
  return (
    <div
      className={cn(
        "mx-auto flex w-full grow flex-col gap-5 px-4 pt-5 pb-12 sm:px-8 sm:pt-7",
        !wide && "max-w-7xl",
      )}
    >
      <title>{[part, title, "Belfry"].filter(Boolean).join(" · ")}</title>
      <ShownWhole>
        <header>
          {back && (
            <Link
              href={back.href}
              className="mb-1.5 -ml-1 flex h-6 w-fit items-center gap-0.5 text-muted hover:text-ink"
            >
              <ChevronLeft />
              {back.label}
            </Link>
          )}
          <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
            <div className="min-w-0 flex-1 basis-64">
              <div className="flex min-h-8 flex-wrap items-center gap-x-3 gap-y-1">
                <h1 className="min-w-0 text-xl font-semibold tracking-tight wrap-anywhere">{title}</h1>
                {badge}
              </div>
              {description && <div className="mt-0.5 max-w-3xl text-muted">{description}</div>}
            </div>
            {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
          </div>
        </header>
        {children}
      </ShownWhole>
    </div>
  );
}
