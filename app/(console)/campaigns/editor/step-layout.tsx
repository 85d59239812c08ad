import type { ReactNode } from "react";
import { FormActions } from "#app/_ui/form.tsx";

const column = "flex min-w-0 flex-col gap-5";

/** A step's fields, beside what they come to. */
export function StepLayout({ aside, children }: { aside: ReactNode; children: ReactNode }): ReactNode {
  return (
    <div className="grid items-start gap-5 lg:grid-cols-[3fr_2fr]">
      <div className={column}>{children}</div>
      <div className={column}>{aside}</div>
    </div>
  );
}

/** Keeps to the foot of the window, so that a preview or a count that arrives late cannot move a button. */
export function StepActions({ children }: { children: ReactNode }): ReactNode {
  // On a short page it rests on the frame's margin, so on a long one it must keep as far from the edge.
  return (
    <div className="sticky bottom-0 z-10 mt-auto -mb-12 border-t bg-surface pt-2 pb-3 lg:bottom-[9px] lg:shadow-[0_9px_var(--color-surface)]">
      <FormActions>{children}</FormActions>
    </div>
  );
}
