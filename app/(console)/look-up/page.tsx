"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { Search, SearchX } from "lucide-react";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { FilterBar, SearchFilter } from "#app/_ui/filters.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { reasonNames } from "#app/_ui/vocabulary.tsx";
import { ExplainedMessages } from "../deliveries/explained.tsx";
import { FactLink } from "../deliveries/fact-link.tsx";
import { displayName, profileHref } from "../_audience/people.ts";
import { WhyNotButton } from "../recipients/why-not-button.tsx";
import { RefusedCallsTable } from "../refused-calls/table.tsx";
import { LiftButton } from "../suppressions/lift-button.tsx";
import { whatIsStopped } from "../suppressions/reasons.ts";

type Found = Outputs["support"]["search"];
type Match = Found["recipients"][number]["match"];
type Person = Found["nearMatches"][number] & { match?: Match };

const matchNotes: Partial<Record<Match, string>> = {
  former_address: "Used to have this address",
  redirected_address: "A send was redirected to this address",
};

const columns: Column<Person>[] = [
  {
    header: "Name",
    className: "wrap-anywhere",
    cell: (person) => (
      <>
        {displayName(person)}
        <span className="block text-xs font-normal text-muted">
          {(person.match && matchNotes[person.match]) ??
            (person.guest && "Known only as the address of a send")}
        </span>
      </>
    ),
  },
  { header: "Email", className: "wrap-anywhere", cell: ({ email }) => email },
  { header: "Phone", cell: ({ phone }) => phone },
  { header: "Id", className: "max-w-48 text-muted sm:truncate", cell: ({ id }) => id },
  { header: "Actions", align: "actions", cell: ({ id }) => <WhyNotButton recipientId={id} size="sm" /> },
];

function People({ label, rows }: { label: string; rows: Person[] }): ReactNode {
  return (
    <DataTable
      label={label}
      rows={rows}
      columns={columns}
      rowKey={({ id }) => id}
      href={({ id }) => profileHref(id)}
    />
  );
}

function Suppressions({ rows }: { rows: Found["suppressions"] }): ReactNode {
  const canLift = useCan("recipients:write");
  return rows.map((one) => (
    <Notice
      key={`${one.address} ${one.reason}`}
      tone="warn"
      action={canLift && <LiftButton suppression={one} />}
    >
      {one.address} is on the suppression list ({reasonNames[one.reason]}), which stops {whatIsStopped(one)}{" "}
      to it.
    </Notice>
  ));
}

function Results({ q, found }: { q: string; found: Found }): ReactNode {
  const { recipients, deliveries, notifications, refusedCalls, suppressions, nearMatches, more } = found;
  if (
    [recipients, deliveries, notifications, refusedCalls, suppressions, nearMatches].every(
      (rows) => rows.length === 0,
    )
  ) {
    return (
      <EmptyState icon={SearchX} manual={false} title="Nothing matches">
        No person, message, suppression or refused call is known by “{q}”. Their account may hold a different
        address. Ask for their name, or another address that they use.
      </EmptyState>
    );
  }
  const seeAll = (page: string, label: string): ReactNode => (
    <FactLink href={`${page}?${new URLSearchParams({ q })}`}>{label}</FactLink>
  );
  return (
    <>
      <Suppressions rows={suppressions} />
      {recipients.length > 0 && (
        <Section title="People" actions={more.recipients && seeAll("/recipients", "All matching people")}>
          <People label="People" rows={recipients} />
        </Section>
      )}
      {nearMatches.length > 0 && (
        <Section title="Nearly the same address">
          <p className="text-muted">
            One of the two may have a typo. These may also be other people, so check first.
          </p>
          <People label="Nearly the same address" rows={nearMatches} />
        </Section>
      )}
      <ExplainedMessages
        found={found}
        actions={more.deliveries && seeAll("/deliveries", "All their deliveries")}
      />
      {refusedCalls.length > 0 && (
        <Section
          title="Refused calls"
          actions={more.refusedCalls && seeAll("/refused-calls", "All matching calls")}
        >
          <RefusedCallsTable rows={refusedCalls} />
        </Section>
      )}
    </>
  );
}

export default function LookUpPage(): ReactNode {
  const q = useQueryState("q", { defaultValue: "" })[0].trim();
  const query = useQuery(
    trpc.support.search.queryOptions({ q }, { enabled: q !== "", placeholderData: keepPreviousData }),
  );
  return (
    <Page title="Look-up" description="Find a person or a message.">
      <FilterBar>
        <SearchFilter main placeholder="Email address, phone number, name or any id" />
      </FilterBar>
      {q === "" ? (
        <EmptyState icon={Search} title="Who is asking?">
          Paste what you have: an email address, a phone number, a name, an idempotency key, or the id of a
          recipient, notification, delivery, trace, request or provider’s message.
        </EmptyState>
      ) : (
        <Loaded query={query}>{(found) => <Results q={q} found={found} />}</Loaded>
      )}
    </Page>
  );
}
