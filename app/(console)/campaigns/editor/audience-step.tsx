import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { failureOf, trpc } from "#app/_ui/api.ts";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { plural } from "#app/_ui/format.ts";
import { Checkbox, Input, Select } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useAudiences } from "../../_audience/use-audiences.ts";
import { Indented, NumberField, Row } from "./controls.tsx";
import { StepLayout } from "./step-layout.tsx";
import type { StepProps, Values } from "./values.ts";
import type { Part } from "#server/audience/segments/parts.ts";

interface PickerProps {
  side: "include" | "exclude";
  label: string;
  audience: Values["audience"];
  onChange: (parts: Part[]) => void;
}

function Picker({ side, label, audience, onChange }: PickerProps): ReactNode {
  const { choices = [], describe } = useAudiences();
  const parts = audience[side];
  const taken = new Set([...audience.include, ...audience.exclude].map((part) => describe(part).id));
  const free = choices.filter(({ id }) => !taken.has(id));
  return (
    <div className="flex flex-col gap-2">
      <Field name={`audience.${side}`} label={label} optional={side === "exclude"}>
        <Select
          value=""
          onChange={({ target }) =>
            onChange([...parts, ...free.flatMap(({ id, part }) => (id === target.value ? part : []))])
          }
        >
          <option value="">Add a list or a segment…</option>
          {(["list", "segment"] as const).map((kind) => (
            <optgroup key={kind} label={kind === "list" ? "Lists" : "Segments"}>
              {free
                .filter(({ part }) => kind in part)
                .map(({ id, name }) => (
                  <option key={id} value={id}>
                    {name}
                  </option>
                ))}
            </optgroup>
          ))}
        </Select>
      </Field>
      <ul className="flex flex-wrap gap-2 empty:hidden">
        {parts.map(describe).map(({ id, name, part }, index) => (
          <li key={id} className="flex max-w-full items-center gap-1.5 rounded-md border bg-subtle pl-2.5">
            <span className="text-xs text-muted">{"list" in part ? "List" : "Segment"}</span>
            <span className="truncate font-medium">{name}</span>
            <IconButton
              size="sm"
              icon={X}
              label={`Remove ${name}`}
              onClick={() => onChange(parts.toSpliced(index, 1))}
            />
          </li>
        ))}
      </ul>
    </div>
  );
}

function Size({ values: { audience, didNotOpen } }: { values: Values }): ReactNode {
  const enabled = audience.include.length > 0;
  const { data, error } = useQuery(
    trpc.campaigns.countAudience.queryOptions(
      { audience, didNotOpen },
      { enabled, placeholderData: keepPreviousData },
    ),
  );
  return (
    <Card title="Audience today">
      <p role="status" className={error ? "text-bad" : "text-2xl font-semibold tracking-tight tabular-nums"}>
        {error ? failureOf(error).message : enabled && data ? plural(data.count, "person", "people") : "–"}
      </p>
      <p className="text-muted">
        It is fixed when sending starts, and each person's consent is read again as their message goes. The
        review shows exactly who will get it.
      </p>
    </Card>
  );
}

export function AudienceStep({ values, set }: StepProps): ReactNode {
  const { audience, didNotOpen, holdOutPercent } = values;
  const { choices } = useAudiences();
  const importLink = (
    <Button asChild>
      <Link href="/imports">Import people</Link>
    </Button>
  );
  return (
    <StepLayout aside={<Size values={values} />}>
      <Card>
        <Field name="name" label="Campaign name" hint="Only your team sees it.">
          <Input value={values.name} maxLength={200} onChange={({ target }) => set({ name: target.value })} />
        </Field>
        {choices?.length === 0 && (
          <Notice action={importLink}>There is no list or segment to send to yet.</Notice>
        )}
        <Picker
          side="include"
          label="Send to"
          audience={audience}
          onChange={(include) => set({ audience: { ...audience, include } })}
        />
        <Picker
          side="exclude"
          label="Except"
          audience={audience}
          onChange={(exclude) => set({ audience: { ...audience, exclude } })}
        />
        {didNotOpen && (
          <Notice
            action={<Button onClick={() => set({ didNotOpen: undefined })}>Send to all of them</Button>}
          >
            Only those who got{" "}
            <Link href={`/campaigns/${didNotOpen}`} className="underline">
              the original
            </Link>{" "}
            and have not opened it.
          </Notice>
        )}
        <Checkbox
          label="Hold out a control group"
          hint="A random share gets nothing, so that you can measure what the campaign changed."
          checked={holdOutPercent !== undefined}
          onChange={({ target }) => set({ holdOutPercent: target.checked ? 10 : undefined })}
        />
        {holdOutPercent !== undefined && (
          <Indented>
            <Row>
              <NumberField
                decimal
                name="holdOutPercent"
                label="Held out (%)"
                value={holdOutPercent}
                onChange={(percent) => set({ holdOutPercent: percent })}
              />
            </Row>
          </Indented>
        )}
      </Card>
    </StepLayout>
  );
}
