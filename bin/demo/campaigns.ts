import { DateTime, type DurationLike } from "luxon";
import type { z } from "zod";
import { createCampaign } from "#server/sending/campaigns/manage/campaigns.ts";
import { rehearseCampaign } from "#server/sending/campaigns/rehearsal/rehearsal.ts";
import { startCampaign } from "#server/sending/campaigns/manage/steering.ts";
import { putList } from "#server/audience/recipients/lists.ts";
import { customer } from "./people.ts";
import { importRows, type Shop } from "./shop.ts";

type Draft = z.input<typeof createCampaign.input>;

/** A list typed in by hand, with the mistakes that such lists have. */
function fairVisitors(): object[] {
  return Array.from({ length: 64 }, (_, n) => {
    const { name, email, locale } = customer(3500 + n);
    return { Name: name, "E-mail": n % 20 === 7 ? email.replace("@", " at ") : email, Language: locale };
  });
}

export function planCampaigns({ agenda, team: { marketer } }: Shop): void {
  const today = DateTime.fromMillis(agenda.ago(0), { zone: "Europe/London" });
  const morning = today.minus({ days: 6 }).set({ hour: 9, minute: 30, second: 0 });
  function plan(ago: DurationLike, draft: Draft, act: typeof startCampaign | typeof rehearseCampaign): void {
    agenda.at(agenda.ago(ago), async () => act(marketer, { id: (await createCampaign(marketer, draft)).id }));
  }

  plan(
    { days: 26 },
    {
      name: "Weekly picks",
      template: "weekly-picks",
      audience: { list: "newsletter" },
      schedule: {
        type: "recurring",
        every: "week",
        weekdays: [today.minus({ days: 3 }).weekday],
        time: "10:00",
      },
    },
    startCampaign,
  );
  plan(
    { hours: 14 },
    {
      name: "News from the workshop",
      template: "newsletter",
      audience: { list: "newsletter" },
    },
    startCampaign,
  );
  agenda.at(agenda.ago({ days: 15 }), async () => {
    await putList(marketer, { key: "design-fair", name: "Design fair visitors" });
    await importRows(marketer, "design-fair.csv", "design-fair", fairVisitors());
  });
  plan(
    today.diff(morning),
    {
      name: "New linen: story or voucher?",
      template: "linen-story",
      audience: { segment: "gold" },
      abTest: { against: ["linen-voucher"], testPercent: 60, winnerBy: "clicks", decideAfterHours: 5 },
    },
    startCampaign,
  );
  plan(
    { hours: 26 },
    {
      name: "Linen voucher for regulars",
      template: "linen-voucher",
      audience: { include: [{ segment: "regulars" }], exclude: [{ segment: "gold" }] },
      schedule: { type: "local", at: `${today.plus({ days: 3 }).toISODate()}T09:00` },
    },
    startCampaign,
  );
  plan(
    { hours: 3 },
    {
      name: "Ask for reviews",
      template: "review-request",
      audience: { list: "newsletter" },
    },
    rehearseCampaign,
  );
  plan(
    { minutes: 22 },
    {
      name: "Warehouse sale",
      template: "warehouse-sale",
      audience: { list: "customers" },
      ratePerSecond: 0.4,
      burst: 50,
    },
    startCampaign,
  );
}
