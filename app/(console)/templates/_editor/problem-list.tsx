import { CircleAlert, TriangleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { cn } from "#app/_ui/cn.ts";
import type { Problem } from "#server/content/definition/definition.ts";
import { useEditor } from "./context.ts";
import { describeField, describeProblem, isError, placeOf } from "./problems.ts";

function ProblemIcon({ problem }: { problem: Problem }): ReactNode {
  return isError(problem) ? (
    <CircleAlert role="img" aria-label="Error" className="text-bad" />
  ) : (
    <TriangleAlert role="img" aria-label="Warning" className="text-warn" />
  );
}

/** Beneath the field that they are in. */
export function FieldProblems({
  problems,
  className,
}: {
  problems: Problem[];
  className?: string;
}): ReactNode {
  return problems.map((problem, index) => (
    <span
      key={index}
      dir="ltr"
      className={cn("flex gap-1.5 text-left text-xs", isError(problem) ? "text-bad" : "text-warn", className)}
    >
      <ProblemIcon problem={problem} />
      <span className="min-w-0 wrap-anywhere">{describeProblem(problem)}</span>
    </span>
  ));
}

/** Each one leads to its place in the editor. */
export function ProblemList({ problems, onLeave }: { problems: Problem[]; onLeave?: () => void }): ReactNode {
  const { goTo, seek } = useEditor();
  return (
    <ul aria-label="Problems" className="max-h-72 divide-y overflow-y-auto rounded-lg border">
      {problems.map((problem, index) => (
        <li key={index}>
          <button
            type="button"
            className="flex w-full gap-2.5 px-3 py-2 text-left -outline-offset-2 hover:bg-subtle"
            onClick={() => {
              onLeave?.();
              goTo(placeOf(problem.field));
              seek(problem);
            }}
          >
            <ProblemIcon problem={problem} />
            <span className="min-w-0 wrap-anywhere">
              <span className="block text-xs text-muted">{describeField(problem.field)}</span>
              {describeProblem(problem)}
            </span>
          </button>
        </li>
      ))}
    </ul>
  );
}
