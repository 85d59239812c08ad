"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleQuestionMark } from "lucide-react";
import { useParams } from "next/navigation";
import { parseAsInteger, parseAsString, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { type Inputs, type Outputs, trpc } from "#app/_ui/api.ts";
import { Section } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Select } from "#app/_ui/inputs.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import type { Tone } from "#app/_ui/tones.ts";
import { stateTones } from "#app/_ui/vocabulary.tsx";
import { AccountPanel } from "../../../deliveries/account.tsx";
import { ExplainedMessages } from "../../../deliveries/explained.tsx";
import { useCampaignOptions, useTemplateOptions } from "../../../deliveries/filters.tsx";
import { RefusedCallsTable } from "../../../refused-calls/table.tsx";
import { displayName, profileHref } from "../../../_audience/people.ts";
import { AudienceCard } from "./audience-card.tsx";
import { DryRunCard } from "./dry-run-card.tsx";

type Verdict = Outputs["support"]["whyNot"];

function toneOf({ verdict, deliveries: [latest], expectedAt }: Verdict): Tone {
  if (verdict === "has_delivery" && latest) return stateTones[latest.state];
  if (verdict === "refused") return "bad";
  return expectedAt ? "info" : "neutral";
}

function Answer({ question }: { question: Inputs["support"]["whyNot"] }): ReactNode {
  const query = useQuery(trpc.support.whyNot.queryOptions(question));
  return (
    <Loaded query={query}>
      {(verdict) => (
        <>
          <AccountPanel account={verdict} tone={toneOf(verdict)} />
          <div className="grid items-start gap-5 xl:has-[>:nth-child(2)]:grid-cols-2">
            {verdict.audience.length > 0 && <AudienceCard tests={verdict.audience} />}
            <DryRunCard question={question} />
          </div>
          <ExplainedMessages found={verdict} />
          {verdict.refusedCalls.length > 0 && (
            <Section title="Refused calls">
              <RefusedCallsTable rows={verdict.refusedCalls} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}

export default function WhyNotPage(): ReactNode {
  const id = decodeURIComponent(useParams<{ id: string }>().id);
  const [{ campaign, template }, ask] = useQueryStates(
    { campaign: parseAsInteger, template: parseAsString },
    { history: "push" },
  );
  const person = useQuery(trpc.recipients.get.queryOptions({ id }));
  const [campaigns, templates] = [useCampaignOptions(), useTemplateOptions()];
  const question = campaign === null ? template && { id, template } : { id, campaign };
  return (
    <Loaded page query={person}>
      {(recipient) => (
        <Page
          title={`Why didn’t ${displayName(recipient)} get it?`}
          back={{ href: profileHref(id), label: displayName(recipient) }}
        >
          <div className="grid max-w-2xl gap-4 sm:grid-cols-2">
            <Field label="A campaign">
              <Select
                options={campaigns}
                value={campaign ?? ""}
                onChange={({ target }) =>
                  void ask({ campaign: Number(target.value) || null, template: null })
                }
              >
                <option value="">Choose…</option>
              </Select>
            </Field>
            <Field label="Or a template">
              <Select
                options={templates}
                value={template ?? ""}
                onChange={({ target }) => void ask({ campaign: null, template: target.value || null })}
              >
                <option value="">Choose…</option>
              </Select>
            </Field>
          </div>
          {question ? (
            <Answer question={question} />
          ) : (
            <EmptyState
              icon={CircleQuestionMark}
              manual="support#when-there-is-no-delivery"
              title="What did they expect?"
            >
              Choose the campaign, or the template of a message that the application sends, such as a receipt.
            </EmptyState>
          )}
        </Page>
      )}
    </Loaded>
  );
}
