import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { formatDuration } from "#app/_ui/format.ts";
import { toneFill } from "#app/_ui/tones.ts";
import { useWorkspaceTime } from "../use-workspace-time.ts";
import { outcomeHref } from "../notification-badge.tsx";
import { FactLink } from "../fact-link.tsx";

type Step = Outputs["deliveries"]["get"]["timeline"][number];

export function Timeline({ steps }: { steps: Step[] }): ReactNode {
  const workspaceTime = useWorkspaceTime();
  const start = Date.parse(steps[0]?.at ?? "");
  return (
    <ol aria-label="Timeline">
      {steps.map(({ at, title, detail, until, tone, notificationId }, index) => (
        <li key={index} className="group relative pb-4 pl-6 last:pb-0">
          <span className="absolute top-3 left-1 h-full border-l border-line-strong group-last:hidden" />
          <span
            className="absolute top-1.5 left-0 size-2.25 rounded-full ring-4 ring-surface"
            style={{ background: toneFill(tone) }}
          />
          <div className="flex items-baseline justify-between gap-3">
            <span className="min-w-0 font-medium wrap-anywhere">
              {notificationId ? <FactLink href={outcomeHref(notificationId)}>{title}</FactLink> : title}
            </span>
            {index > 0 && (
              <span className="shrink-0 text-xs text-muted tabular-nums">
                +{formatDuration(Date.parse(at) - start)}
              </span>
            )}
          </div>
          <p className="text-xs text-muted tabular-nums">
            <time dateTime={at}>{workspaceTime(at)}</time>
            {until && `, next due ${formatDuration(Math.max(0, Date.parse(until) - Date.parse(at)))} later`}
          </p>
          {detail && (
            <p className="mt-1.5 w-fit rounded-md border bg-subtle px-2 py-1 font-mono text-xs wrap-anywhere text-muted">
              {detail}
            </p>
          )}
        </li>
      ))}
    </ol>
  );
}
