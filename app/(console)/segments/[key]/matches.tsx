"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import Link from "next/link";
import { useParams } from "next/navigation";
import { type ReactNode, useState } from "react";
import { failureOf, type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { cn } from "#app/_ui/cn.ts";
import { formatNumber, formatPercent, plural, textOf } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { Skeleton } from "#app/_ui/states.tsx";
import { useSettled } from "#app/_ui/use-settled.ts";
import { attributeName, conditionsOf, type Filter } from "#server/audience/segments/filter.ts";
import { profileHref } from "../../_audience/people.ts";
import { unsavedKey } from "../draft.ts";

type Member = Outputs["segments"]["preview"]["sample"][number];

/** The person's values of the attributes that the filter is about. */
function evidence({ attributes }: Member, filter: Filter): string {
  const names = new Set(conditionsOf(filter).flatMap(({ field }) => attributeName(field) ?? []));
  return [...names]
    .filter((name) => Object.hasOwn(attributes, name))
    .map((name) => `${name}: ${textOf(attributes[name])}`)
    .join(" · ");
}

function Sample({ members, filter }: { members: Member[]; filter: Filter }): ReactNode {
  return (
    <ul aria-label="The newest matches" className="divide-y border-t">
      {members.map((member) => (
        <li key={member.id}>
          <Link
            href={profileHref(member.id)}
            target="_blank"
            prefetch={false}
            className="block px-4 py-2 -outline-offset-2 hover:bg-subtle sm:px-5"
          >
            <span className="block truncate">{member.email ?? member.phone ?? member.id}</span>
            <span className="block truncate text-xs text-muted">
              {evidence(member, filter) || member.name}
            </span>
          </Link>
        </li>
      ))}
    </ul>
  );
}

/** The live count and sample. */
export function Matches({ filter, unfinished }: { filter: Filter; unfinished: boolean }): ReactNode {
  const { key } = useParams<{ key: string }>();
  const wanted = JSON.stringify(filter);
  const settled = useSettled(wanted);

  const counted = JSON.parse(settled) as Filter;
  const [countedExactly, setCountedExactly] = useState<string>();
  const options = { placeholderData: keepPreviousData, staleTime: 30_000 };
  const { data, error, isPlaceholderData } = useQuery(
    trpc.segments.preview.queryOptions({ filter: counted, exact: countedExactly === settled }, options),
  );
  const everyone = data?.everyone;
  const isBehind = isPlaceholderData || settled !== wanted;

  return (
    <Card flush className="xl:sticky xl:top-5">
      <div className="flex flex-col gap-3 p-4 sm:px-5">
        <div role="status" aria-busy={isBehind}>
          <h2 className="text-muted">{isBehind ? "Counting…" : "Matching now"}</h2>
          {data && (
            <p className="mt-1">
              <span
                className={cn("text-2xl font-semibold tracking-tight tabular-nums", isBehind && "text-muted")}
              >
                {`${data.exact ? "" : "About "}${formatNumber(data.count)}`}
              </span>{" "}
              <span className="text-muted">
                {everyone
                  ? `of ${plural(everyone, "person", "people")} (${formatPercent(data.count, everyone)})`
                  : "people"}
              </span>
            </p>
          )}
          {!data && !error && <Skeleton className="mt-1 h-8 w-28" />}
        </div>
        {data?.exact === false && (
          <Button size="sm" className="w-fit" onClick={() => setCountedExactly(settled)}>
            Count exactly
          </Button>
        )}
        <p className="text-xs text-muted">
          {unfinished && "Unfinished conditions are left out. "}
          {data?.exact && data.count === 0
            ? "Nobody meets these conditions now. Whoever does later joins the segment."
            : "A campaign also skips those who have opted out."}
        </p>
        {error && <Notice tone="bad">{failureOf(error).message}</Notice>}
        {data?.notes.map((note) => (
          <Notice key={note} tone="warn" className="text-xs">
            {note}
          </Notice>
        ))}
      </div>
      {data && data.sample.length > 0 && <Sample members={data.sample} filter={counted} />}
      {data && data.count > 0 && (
        <p className="border-t px-4 py-3 text-muted sm:px-5">
          {key !== unsavedKey ? (
            <Link href={`/recipients?segment=${key}`} prefetch={false} className="link">
              List or export all members, as saved
            </Link>
          ) : (
            "Save it to list or export all members."
          )}
        </p>
      )}
    </Card>
  );
}
