import { useMutation } from "@tanstack/react-query";
import { Trophy } from "lucide-react";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatPercent, formatTime } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { hasComparison } from "#server/sending/campaigns/plan/vocabulary.ts";
import { useTemplateName } from "../../templates/use-template-name.ts";
import { type Campaign, deliveriesHref } from "../campaign.tsx";
import { Count, EngagedPeople } from "../people.tsx";
import { DeliveriesLink } from "./outcomes.tsx";

type Test = NonNullable<Outputs["campaigns"]["report"]["abTest"]>;
type Variant = Test["variants"][number];

const percent = (share: number): string => formatPercent(share, 1);

/** The rate as a dot on its interval. `top` is the share at the right edge. */
function Interval({ of: { rate, low, high }, top }: { of: Variant["clicks"]; top: number }): ReactNode {
  const at = (share: number): string => `${(share / top) * 100}%`;
  return (
    <div className="w-full min-w-28">
      <p className="text-xs text-muted tabular-nums">
        <span className="text-sm font-medium text-ink">{percent(rate)}</span> ({percent(low)} to{" "}
        {percent(high)})
      </p>
      <div aria-hidden className="relative mt-1 h-1.5 rounded-full bg-hover">
        <span
          className="absolute inset-y-0 rounded-full bg-accent/35"
          style={{ left: at(low), width: at(high - low) }}
        />
        <span
          className="absolute -top-0.5 size-2.5 -translate-x-1/2 rounded-full bg-accent"
          style={{ left: at(rate) }}
        />
      </div>
    </div>
  );
}

function outcomeOf({ winner, fallback, decidesAt, variants }: Test, byHand: boolean): string | false {
  if (fallback) return `The rest of the audience gets variant ${fallback.variant}.`;
  if (winner) {
    return winner.by
      ? `${winner.by} chose variant ${winner.variant} on ${formatTime(winner.at)}.`
      : `The rest of the audience gets variant ${winner.variant}, as decided on ${formatTime(winner.at)}.`;
  }
  if (!decidesAt) return byHand && "Everyone else waits until you choose one.";
  return hasComparison(variants)
    ? `The one in the lead on ${formatTime(decidesAt)} goes to everyone else.`
    : `Everyone else waits until ${formatTime(decidesAt)}, unless you choose one sooner.`;
}

function Verdict({ test, byHand }: { test: Test; byHand: boolean }): ReactNode {
  const { clear, leader, comparedBy, winner, fallback, variants } = test;
  const rate = comparedBy === "opens" ? "open rate" : "click rate";
  const yet = (winner ?? fallback) ? "" : " yet";
  const reached = variants.some(({ sent }) => sent > 0) ? "only one variant" : "nothing";
  const [title, finding] = !hasComparison(variants)
    ? [`Nothing to compare${yet}`, `The test has sent ${reached}.`]
    : clear
      ? [`Variant ${leader} has the best ${rate}`, "The difference is too large to be chance."]
      : [`No clear winner${yet}`, `The differences in ${rate} could be chance.`];
  return (
    <Notice tone={clear ? "good" : "neutral"} title={title}>
      {finding} {outcomeOf(test, byHand)}
    </Notice>
  );
}

export function AbResults({ campaign, test }: { campaign: Campaign; test: Test }): ReactNode {
  const { id } = campaign;
  const confirm = useConfirm();
  const nameOf = useTemplateName();
  const choose = useMutation(trpc.campaigns.chooseWinner.mutationOptions());
  // Those who get the winner afterwards are in neither the figures nor their rows.
  const endedAt = (test.winner ?? test.fallback)?.at;
  const canChoose = useCan("campaigns:write") && !endedAt && campaign.state !== "cancelled";

  async function ask({ variant, template }: Variant): Promise<void> {
    const description = `Everyone who is waiting for the winner gets "${nameOf(template)}". This ends the test.`;
    if (await confirm({ title: `Choose variant ${variant}?`, description, action: "Choose and send" }))
      choose.mutate({ id, variant });
  }

  function metricColumns(
    metric: "opens" | "clicks",
    kind: "opened" | "clicked",
    header: string,
  ): Column<Variant>[] {
    if (!campaign.content?.tracked[metric]) return [];
    const top = Math.max(...test.variants.map((variant) => variant[metric].high));
    return [
      {
        header: kind === "opened" ? "Opened" : "Clicked",
        align: "right",
        cell: (row) => (
          <Count count={row[metric].count} title={`Variant ${row.variant}: ${kind}`}>
            <EngagedPeople
              filter={{ id, kind, template: row.template, channel: test.channel ?? undefined, to: endedAt }}
            />
          </Count>
        ),
      },
      {
        header,
        className: "w-1/5",
        cell: (row) => (row.sent > 0 ? <Interval of={row[metric]} top={top} /> : "–"),
      },
    ];
  }

  const columns: Column<Variant>[] = [
    { header: "Variant", cell: ({ variant, template }) => `${variant}: ${nameOf(template)}` },
    {
      header: "Sent",
      align: "right",
      cell: ({ sent, template }) => (
        <DeliveriesLink
          href={deliveriesHref(id, {
            template,
            state: "sent,delivered",
            channel: test.channel,
            to: endedAt ?? null,
          })}
          count={sent}
        />
      ),
    },
    ...metricColumns("opens", "opened", "Open rate"),
    ...metricColumns("clicks", "clicked", "Click rate"),
    {
      header: "Choice",
      align: "actions",
      cell: (row) =>
        canChoose ? (
          <Button size="sm" onClick={() => void ask(row)}>
            Choose {row.variant}
          </Button>
        ) : (
          test.winner?.variant === row.variant && (
            <Badge tone="good">
              <Trophy /> Chosen
            </Badge>
          )
        ),
    },
  ];
  return (
    <Section
      title="A/B test"
      description="Only the test’s own messages are counted. Rates are of those sent, each with its 95% confidence interval."
    >
      <Verdict test={test} byHand={campaign.abTest?.winnerBy === "hand"} />
      <DataTable label="Variants" columns={columns} rows={test.variants} rowKey={(row) => row.variant} />
    </Section>
  );
}
