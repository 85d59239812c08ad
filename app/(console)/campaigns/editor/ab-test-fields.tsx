import { Plus, X } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { Button, IconButton } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Checkbox, Select } from "#app/_ui/inputs.tsx";
import { variantNames } from "#server/sending/campaigns/plan/vocabulary.ts";
import { Indented, NumberField, Row } from "./controls.tsx";
import type { StepProps, Values } from "./values.ts";

type AbTest = NonNullable<Values["abTest"]>;

const winnerOptions = [
  { value: "clicks", label: "Click rate" },
  { value: "opens", label: "Open rate" },
  { value: "hand", label: "I will choose" },
];

/** `others` are the templates that could be variants: those of the same category. */
export function AbTestFields({
  others,
  values,
  set,
}: StepProps & { others: { key: string; name: string }[] }): ReactNode {
  const { abTest } = values;
  const against = abTest?.against ?? [];
  const unused = others.find(({ key }) => !against.includes(key))?.key;
  const options = others.map(({ key, name }) => ({ value: key, label: name }));
  const change = (part: Partial<AbTest>): void =>
    set({
      abTest: { against, testPercent: 20, winnerBy: "clicks", decideAfterHours: 4, ...abTest, ...part },
    });

  return (
    <Card title="A/B test">
      <Checkbox
        label="Test this template against others"
        hint={
          others.length === 0 ? (
            <>
              It needs a second template in the same category.{" "}
              <Link href={`/templates/${values.template}`} target="_blank" className="link underline">
                Open this one
              </Link>
              , choose Duplicate in its menu, and publish the copy.
            </>
          ) : (
            "A random share gets the variants, and everyone else gets the winner."
          )
        }
        disabled={!abTest && !unused}
        checked={abTest !== undefined}
        onChange={({ target }) =>
          target.checked && unused ? change({ against: [unused] }) : set({ abTest: undefined })
        }
      />
      {abTest && (
        <Indented>
          {against.map((key, index) => (
            <div key={variantNames[index + 1]} className="flex items-start gap-2">
              <Field
                name={`abTest.against.${index}`}
                label={`Variant ${variantNames[index + 1]}`}
                className="flex-1"
              >
                <Select
                  value={key}
                  options={options}
                  onChange={({ target }) => change({ against: against.with(index, target.value) })}
                >
                  {!options.some((option) => option.value === key) && (
                    <option value={key}>Choose a template…</option>
                  )}
                </Select>
              </Field>
              {against.length > 1 && (
                <IconButton
                  icon={X}
                  className="mt-6.5"
                  label={`Remove variant ${variantNames[index + 1]}`}
                  onClick={() => change({ against: against.toSpliced(index, 1) })}
                />
              )}
            </div>
          ))}
          {unused && against.length < variantNames.length - 1 && (
            <Button icon={Plus} className="w-fit" onClick={() => change({ against: [...against, unused] })}>
              Add a variant
            </Button>
          )}
          <Row>
            <NumberField
              decimal
              name="abTest.testPercent"
              label="Share in the test (%)"
              value={abTest.testPercent}
              onChange={(testPercent) => change({ testPercent })}
            />
            <Field name="abTest.winnerBy" label="Winner">
              <Select
                value={abTest.winnerBy}
                options={winnerOptions}
                onChange={({ target }) => change({ winnerBy: target.value as AbTest["winnerBy"] })}
              />
            </Field>
            {abTest.winnerBy !== "hand" && (
              <NumberField
                decimal
                name="abTest.decideAfterHours"
                label="Decide after (hours)"
                value={abTest.decideAfterHours}
                onChange={(decideAfterHours) => change({ decideAfterHours })}
              />
            )}
          </Row>
        </Indented>
      )}
    </Card>
  );
}
