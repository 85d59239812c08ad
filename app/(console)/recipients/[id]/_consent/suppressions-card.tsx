"use client";

import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { reasonNames } from "#app/_ui/vocabulary.tsx";
import { sourcePhrases } from "#server/audience/consent/wording.ts";
import { LiftButton } from "../../../suppressions/lift-button.tsx";
import { whatIsStopped } from "../../../suppressions/reasons.ts";

export function SuppressionsCard({ recipientId }: { recipientId: string }): ReactNode {
  const canWrite = useCan("recipients:write");
  const suppressions = usePaged(trpc.preferences.suppressions, { recipient: recipientId });
  return (
    <Card title="Suppressions">
      <Loaded query={{ ...suppressions, data: suppressions.rows }}>
        {(rows) =>
          rows.length === 0 ? (
            <p className="text-muted">None of their addresses is suppressed.</p>
          ) : (
            rows.map((row) => (
              <Notice
                key={`${row.address} ${row.reason}`}
                tone="warn"
                title={`${reasonNames[row.reason]}: ${row.address}`}
                action={canWrite && <LiftButton suppression={row} />}
              >
                Stops {whatIsStopped(row)}. Added <RelativeTime at={row.createdAt} />,{" "}
                {sourcePhrases[row.source]}.{row.detail && <p className="mt-1 text-xs">{row.detail}</p>}
              </Notice>
            ))
          )
        }
      </Loaded>
    </Card>
  );
}
