import { useQuery } from "@tanstack/react-query";
import Link from "next/link";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Checkbox, Input, Select } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { ShownWhole } from "#app/_ui/shown-whole.tsx";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import { useCategories } from "../../templates/categories.ts";
import { AbTestFields } from "./ab-test-fields.tsx";
import { Group, Indented, Row, toggled } from "./controls.tsx";
import { DataFields } from "./data-fields.tsx";
import { Preview } from "./preview.tsx";
import { StepLayout } from "./step-layout.tsx";
import type { StepProps } from "./values.ts";

type Template = Outputs["templates"]["list"]["data"][number];

function Channels({ template, values, set }: StepProps & { template: Template }): ReactNode {
  const chosen = values.channels ?? template.channels;
  if (template.channels.length < 2) return null;
  return (
    <Group legend="Channels">
      {template.channels.map((channel) => (
        <Checkbox
          key={channel}
          label={channelNames[channel]}
          checked={chosen.includes(channel)}
          disabled={chosen.length === 1 && chosen.includes(channel)}
          onChange={() => set({ channels: toggled(chosen, channel) })}
        />
      ))}
    </Group>
  );
}

function Tracking({ marketing, values, set }: StepProps & { marketing: boolean }): ReactNode {
  const defaults = useQuery(trpc.settings.get.queryOptions()).data?.tracking;
  const { tracking = {} } = values;
  const { utm } = tracking;
  const suggested = {
    source: "belfry",
    medium: "email",
    campaign: values.name.toLowerCase().replaceAll(/\s+/g, "-"),
  };
  return (
    <Card
      title="Tracking"
      description="For email. Scanners and privacy proxies are counted apart from people."
    >
      {(["opens", "clicks"] as const).map((kind) => (
        <Checkbox
          key={kind}
          label={`Count ${kind}`}
          checked={tracking[kind] ?? Boolean(defaults?.[kind] && (marketing || defaults.ordinary))}
          onChange={({ target }) => set({ tracking: { ...tracking, [kind]: target.checked } })}
        />
      ))}
      <Checkbox
        label="Add UTM tags to links"
        hint="Tags that a link already has are kept."
        checked={utm !== undefined}
        onChange={({ target }) =>
          set({ tracking: { ...tracking, utm: target.checked ? suggested : undefined } })
        }
      />
      {utm && (
        <Indented>
          <Row>
            {(["source", "medium", "campaign"] as const).map((tag) => (
              <Field key={tag} name={`tracking.utm.${tag}`} label={`UTM ${tag}`}>
                <Input
                  value={utm[tag] ?? ""}
                  onChange={({ target }) =>
                    set({ tracking: { ...tracking, utm: { ...utm, [tag]: target.value || undefined } } })
                  }
                />
              </Field>
            ))}
          </Row>
        </Indented>
      )}
    </Card>
  );
}

export function ContentStep({ values, set }: StepProps): ReactNode {
  const templates = useQuery(trpc.templates.list.queryOptions({ limit: 1000 })).data?.data.filter(
    ({ version }) => version,
  );
  const categories = useCategories();
  const template = templates?.find(({ key }) => key === values.template);
  const kind = categories.find(({ key }) => key === template?.category)?.kind ?? "marketing";
  const groups = categories
    .toSorted((a, b) => Number(b.kind === "marketing") - Number(a.kind === "marketing"))
    .map((category) => ({
      ...category,
      templates: templates?.filter((each) => each.category === category.key) ?? [],
    }));
  const writeLink = (
    <Button asChild>
      <Link href="/templates" target="_blank">
        Write a template
      </Link>
    </Button>
  );

  return (
    <StepLayout aside={<Preview values={values} />}>
      <Card>
        {templates?.length === 0 && <Notice action={writeLink}>No template has been published yet.</Notice>}
        <Field
          name="template"
          label="Template"
          hint="The campaign keeps the version that is published when it starts."
        >
          <Select
            value={values.template}
            onChange={({ target }) => set({ template: target.value, channels: undefined })}
          >
            <option value="">Choose a template…</option>
            {groups.map(
              (group) =>
                group.templates.length > 0 && (
                  <optgroup key={group.key} label={group.name}>
                    {group.templates.map(({ key, name }) => (
                      <option key={key} value={key}>
                        {name}
                      </option>
                    ))}
                  </optgroup>
                ),
            )}
          </Select>
        </Field>
        {template?.hasDraft && (
          <Notice tone="warn">
            This template has changes that are not published, and so would not be sent.
          </Notice>
        )}
        {template && kind !== "marketing" && (
          <Notice tone="warn" title={`${humanize(template.category)} is not a marketing category`}>
            It also reaches people who left marketing, and has no unsubscribe link. An owner must confirm it.
          </Notice>
        )}
        {template && <Channels template={template} values={values} set={set} />}
      </Card>
      {template && (
        <AbTestFields
          values={values}
          set={set}
          others={
            templates?.filter((other) => other.category === template.category && other !== template) ?? []
          }
        />
      )}
      <ShownWhole of={[values.template, ...(values.abTest?.against ?? [])].join()}>
        {template && <DataFields values={values} set={set} />}
        {template && kind !== "required" && (values.channels ?? template.channels).includes("email") && (
          <Tracking marketing={kind === "marketing"} values={values} set={set} />
        )}
      </ShownWhole>
    </StepLayout>
  );
}
