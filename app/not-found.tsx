import type { ReactNode } from "react";
import { EntryCard } from "./_ui/entry-card.tsx";

/** Recipients may land here too, so it offers nothing of the console. */
export default function NotFound(): ReactNode {
  return (
    <EntryCard
      title="There is no such page"
      description="Check the address, or go back to where you came from."
    />
  );
}
