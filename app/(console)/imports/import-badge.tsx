import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import type { ImportState } from "#server/audience/imports/files/vocabulary.ts";

const looks = {
  draft: ["neutral", "Not started"],
  running: ["info", "Importing"],
  done: ["good", "Done"],
  failed: ["bad", "Failed"],
  cancelled: ["neutral", "Stopped"],
} as const;

interface Outcome {
  state: ImportState;
  created: number;
  updated: number;
  questions: unknown[];
}

/** An import that stopped with a question has changed nothing, and still has its file. */
export const canStart = ({ state, questions }: Outcome): boolean => state === "draft" || questions.length > 0;

export function tookNothing({ state, created, updated }: Outcome): boolean {
  return state === "done" && created + updated === 0;
}

export function ImportBadge({ job }: { job: Outcome }): ReactNode {
  const warning = job.questions.length > 0 ? "Needs an answer" : tookNothing(job) && "Nothing imported";
  const [tone, label] = warning ? (["warn", warning] as const) : looks[job.state];
  return (
    <Badge tone={tone} dot>
      {label}
    </Badge>
  );
}
