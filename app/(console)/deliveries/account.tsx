import type { ReactNode } from "react";
import { CopyButton } from "#app/_ui/copy.tsx";
import { cn } from "#app/_ui/cn.ts";
import { type Tone, toneTint } from "#app/_ui/tones.ts";
import type { Account } from "#server/ledger/deliveries/words.ts";

interface AccountPanelProps {
  account: Account;
  tone: Tone;
  /** What can be done about it, beside the next step. */
  children?: ReactNode;
}

/** The sentence to paste to a customer, above what the team can do next. */
export function AccountPanel({
  account: { explanation, nextStep },
  tone,
  children,
}: AccountPanelProps): ReactNode {
  return (
    <div className="overflow-clip rounded-xl border shadow-card">
      <div className={cn("flex items-start gap-3 px-4 py-3.5 sm:px-5", toneTint[tone])}>
        <p role="status" className="min-w-0 flex-1 text-base whitespace-pre-line wrap-anywhere text-ink">
          {explanation}
        </p>
        <CopyButton text={explanation} label="Copy the explanation" />
      </div>
      <div className="flex flex-wrap items-center gap-x-6 gap-y-3 px-4 py-3 sm:px-5">
        <div className="min-w-0 flex-1 basis-72">
          <h2 className="text-xs font-medium text-muted">What to do next</h2>
          <p className="mt-0.5 whitespace-pre-line wrap-anywhere">{nextStep}</p>
        </div>
        <div className="flex flex-wrap items-center gap-2 empty:hidden">{children}</div>
      </div>
    </div>
  );
}
