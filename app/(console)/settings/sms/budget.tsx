import type { ReactNode } from "react";
import { Field } from "#app/_ui/form.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { NumberInput } from "#app/_ui/number-input.tsx";
import { smsLimitFor } from "#server/providers/sms-budget/shares.ts";

export const budgetDescription =
  "Carriers charge for each segment: up to 160 characters, or 70 with emoji or other alphabets. This is the most that a flood of requests for codes can cost you in a day.";

function meaningOf(budget: number): string {
  const [all, campaigns, others] = (["critical", "promotional", "standard"] as const).map((lane) =>
    formatNumber(smsLimitFor(lane, budget)),
  );
  const cost = (budget / 100).toLocaleString("en", { style: "currency", currency: "USD" });
  return `Campaigns wait once ${campaigns} are used, and ordinary messages at ${others}. At ${all} even codes stop, until midnight UTC. At one US cent a segment that is ${cost} a day, and many countries cost ten times as much.`;
}

export function BudgetField({
  value,
  onChange,
}: {
  value: number;
  onChange: (budget: number) => void;
}): ReactNode {
  return (
    <Field name="sms.dailyBudget" label="Segments a day" hint={value > 0 && meaningOf(value)}>
      <NumberInput
        min={1}
        className="max-w-52"
        value={value}
        onChange={(budget) => onChange(budget ?? NaN)}
      />
    </Field>
  );
}
