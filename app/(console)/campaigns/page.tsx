"use client";

import { Megaphone } from "lucide-react";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import type { ReactNode } from "react";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { FilterBar, SearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { TabbedPage } from "#app/_ui/tabs.tsx";
import { optionsOf } from "#app/_ui/vocabulary.tsx";
import { campaignStates } from "#server/sending/campaigns/plan/vocabulary.ts";
import { NewCampaignButton } from "./actions.tsx";
import { campaignTabs } from "./campaign.tsx";
import { CampaignsTable, useCampaigns } from "./campaigns-table.tsx";

export default function CampaignsPage(): ReactNode {
  const filters = useUrlFilters({ q: parseAsString, state: parseAsStringLiteral(campaignStates) });
  const campaigns = useCampaigns(filters.values);
  return (
    <TabbedPage
      title="Campaigns"
      tabs={campaignTabs}
      actions={
        <>
          <ExportButton
            path="/campaigns.csv"
            query={{ ...filters.values, sort: campaigns.sorting.sort }}
            rows={campaigns.rows}
          />
          <NewCampaignButton />
        </>
      }
    >
      <FilterBar filters={filters}>
        <SearchFilter placeholder="Search by name" />
        <SelectFilter name="state" label="State" options={optionsOf(campaignStates)} />
      </FilterBar>
      <CampaignsTable
        label="Campaigns"
        campaigns={campaigns}
        filters={filters}
        empty={
          <EmptyState
            icon={Megaphone}
            title="No campaigns yet"
            action={<NewCampaignButton variant="secondary" />}
          >
            A campaign sends one template to a list or a segment. You see who will get it, and when, before
            anything is sent.
          </EmptyState>
        }
      />
    </TabbedPage>
  );
}
