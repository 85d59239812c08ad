"use client";

import { Pause, Radio, Send } from "lucide-react";
import Link from "next/link";
import { parseAsBoolean, parseAsString, parseAsStringLiteral, useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { FilterBar, PeopleSearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { laneOptions, optionsOf, stateOptions } from "#app/_ui/vocabulary.tsx";
import { engagementKinds } from "#server/sending/campaigns/plan/vocabulary.ts";
import { lanes } from "#server/channels/registry.ts";
import { DeliveriesTable, useDeliveries } from "./deliveries-table.tsx";
import { CommonFilters, commonParsers, noneOption, useCampaignOptions } from "./filters.tsx";
import { TimeFilter, timeParsers } from "./time-filter.tsx";

const parsers = {
  ...commonParsers,
  ...timeParsers,
  /** One state, or several with commas between them. */
  state: parseAsString,
  lane: parseAsStringLiteral(lanes),
  campaign: parseAsString,
  engagement: parseAsStringLiteral(engagementKinds),
  recipient: parseAsString,
  notification: parseAsString,
  locale: parseAsString,
  domain: parseAsString,
};

const engagementOptions = optionsOf(engagementKinds.filter((kind) => !kind.startsWith("machine_")));

/** These come with a link from another page, and show only then. */
const linkedFilters = [
  ["recipient", "Recipient"],
  ["notification", "Notification"],
  ["locale", "Language"],
  ["domain", "Mailbox domain"],
] as const;

export default function DeliveriesPage(): ReactNode {
  const filters = useUrlFilters(parsers);
  const [live, setLive] = useQueryState("live", parseAsBoolean.withDefault(true));
  const campaigns = useCampaignOptions();
  const { from, to } = filters.values;
  const filter = { ...filters.values, from: from?.toISOString(), to: to?.toISOString() };
  const deliveries = useDeliveries(filter, live);
  return (
    <Page
      title="Deliveries"
      description="Every message, on every channel, and what became of it."
      badge={
        <Badge tone={live ? "good" : "neutral"} dot={live ? "live" : true}>
          {live ? "Live" : "Held still"}
        </Badge>
      }
      actions={
        <>
          <Button icon={live ? Pause : Radio} onClick={() => void setLive(!live)}>
            {live ? "Hold still" : "Go live"}
          </Button>
          <ExportButton
            path="/deliveries/export"
            query={{ ...filter, sort: deliveries.sorting.sort }}
            rows={deliveries.rows}
          />
        </>
      }
    >
      <FilterBar filters={filters}>
        <PeopleSearchFilter placeholder="Address, name or any id" />
        <TimeFilter />
        <SelectFilter name="state" label="State" options={stateOptions} />
        <CommonFilters />
        <SelectFilter name="lane" label="Lane" options={laneOptions} />
        <SelectFilter name="campaign" label="Campaign" options={[...campaigns, noneOption]} />
        <SelectFilter name="engagement" label="Engagement" options={engagementOptions} />
        {linkedFilters.map(
          ([name, label]) =>
            filters.values[name] && (
              <SelectFilter
                key={name}
                name={name}
                label={label}
                options={filters.values[name] === noneOption.value ? [noneOption] : []}
              />
            ),
        )}
      </FilterBar>
      <DeliveriesTable
        deliveries={deliveries}
        filters={filters}
        empty={
          <EmptyState
            icon={Send}
            title="No deliveries yet"
            action={
              <Button asChild>
                <Link href="/">Send a first message</Link>
              </Button>
            }
          >
            Each message that the API, the outbox or a campaign asks for appears here, with its timeline.
          </EmptyState>
        }
      />
    </Page>
  );
}
