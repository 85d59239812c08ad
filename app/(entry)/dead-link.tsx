import Link from "next/link";
import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { EntryCard } from "../_ui/entry-card.tsx";

/** For `.catch`: nothing, if the link is spent. Any other failure is the error page's. */
export function ifSpent(error: Error): undefined {
  if ((error.cause as { code?: string } | undefined)?.code === "not_found") return undefined;
  throw error;
}

export function DeadLink({ advice }: { advice: string }): ReactNode {
  return (
    <EntryCard title="This link no longer works" description={`It has expired, or been used. ${advice}`}>
      <Button asChild className="h-9 w-full">
        <Link href="/sign-in">Go to sign-in</Link>
      </Button>
    </EntryCard>
  );
}
