"use client";

import dynamic from "next/dynamic";
import type { ReactNode } from "react";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Segmented, Select } from "#app/_ui/inputs.tsx";
import { Skeleton } from "#app/_ui/states.tsx";
import type { LayoutName } from "#emails/schema.ts";
import type { EmailDefinition } from "#server/content/definition/definition.ts";
import { convertBody, type Format, formatOf, lossOf } from "../_blocks/convert.ts";
import { withContent } from "../content.ts";
import { useEditor } from "../_editor/context.ts";
import { CodeField } from "../_editor/lazy.tsx";
import { LiquidField } from "../_editor/liquid-field.tsx";

const BlockEditor = dynamic(() => import("../_blocks/block-editor.tsx"), {
  ssr: false,
  loading: () => <Skeleton awaited className="h-80" />,
});

const formatOptions = [
  { value: "blocks", label: "Visual" },
  { value: "markdown", label: "Markdown" },
  { value: "html", label: "HTML" },
] as const;

const layoutOptions: { value: LayoutName; label: string }[] = [
  { value: "card", label: "Card, on your brand’s background" },
  { value: "letter", label: "Letter, plain and personal" },
];

export function EmailForm({ email }: { email: EmailDefinition }): ReactNode {
  const { locale, edit, readOnly, sought } = useEditor();
  const confirm = useConfirm();
  const path = `content.${locale}.email`;
  const format = formatOf(email);

  function change(update: (email: EmailDefinition) => EmailDefinition, field?: string): void {
    edit((definition) => {
      const current = definition.content[locale]?.email;
      return current ? withContent(definition, locale, "email", update(current)) : definition;
    }, field);
  }

  function set<Name extends keyof EmailDefinition>(name: Name, value: EmailDefinition[Name]): void {
    change((current) => ({ ...current, [name]: value }), `${path}.${name}`);
  }

  async function switchTo(wanted: Format): Promise<void> {
    const loss = lossOf(email, wanted);
    const question = { title: "Change how this email is written?", action: "Change" };
    if (loss && !(await confirm({ ...question, description: `${loss} Undo brings it back.` }))) return;
    change((current) => convertBody(current, wanted));
  }

  return (
    <>
      <LiquidField
        label="Subject"
        field={`${path}.subject`}
        value={email.subject}
        onChange={(text) => set("subject", text)}
      />
      <LiquidField
        label="Preheader"
        optional
        placeholder="The line that inboxes show after the subject"
        field={`${path}.preheader`}
        value={email.preheader}
        onChange={(text) => set("preheader", text || undefined)}
      />
      <div className="flex flex-col gap-2">
        <fieldset disabled={readOnly} className="flex items-center justify-between gap-2">
          <span className="font-medium">Body</span>
          <Segmented
            label="Written as"
            options={formatOptions}
            value={format}
            onChange={(wanted) => void switchTo(wanted)}
          />
        </fieldset>
        {format === "blocks" ? (
          <BlockEditor
            path={`${path}.blocks`}
            blocks={email.blocks ?? []}
            onChange={(update, field) =>
              change(
                (current) => (current.blocks ? { ...current, blocks: update(current.blocks) } : current),
                field,
              )
            }
          />
        ) : (
          <CodeField
            key={format}
            tall
            label={format === "html" ? "HTML" : "Markdown"}
            language={format}
            field={`${path}.${format}`}
            value={email[format] ?? ""}
            onChange={(text) => set(format, text)}
          />
        )}
      </div>
      <details
        ref={(element) => {
          if (element && sought?.field === `${path}.text`) element.open = true;
        }}
      >
        <summary className="w-fit py-0.5 text-muted hover:text-ink">
          {format === "html" ? "Plain-text part" : "Layout and plain-text part"}
          {email.text && " (written by hand)"}
        </summary>
        <div className="mt-3 flex flex-col gap-4">
          {format !== "html" && (
            <Field label="Layout">
              <Select
                disabled={readOnly}
                options={layoutOptions}
                value={email.layout ?? "card"}
                onChange={(event) => set("layout", event.target.value as LayoutName)}
              />
            </Field>
          )}
          <LiquidField
            label="Plain text"
            optional
            rows={5}
            hint="Left empty, it is made from the body."
            field={`${path}.text`}
            value={email.text}
            onChange={(text) => set("text", text || undefined)}
          />
        </div>
      </details>
    </>
  );
}
