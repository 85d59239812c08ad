"use client";

import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { useForm, type UseFormReturn, useWatch } from "react-hook-form";
import { toast } from "sonner";
import { api, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field, Form, FormActions, SubmitButton } from "#app/_ui/form.tsx";
import { plural } from "#app/_ui/format.ts";
import { Input, Textarea } from "#app/_ui/inputs.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { withoutUnchanged } from "#server/platform/base/merge.ts";
import { type Brand, brandSchema } from "#server/content/definition/definition.ts";
import { completeAddress } from "../../templates/_blocks/liquid.ts";
import { UploadButton, useImageUpload } from "../../templates/upload.tsx";
import { BrandPreview } from "./brand-preview.tsx";

type Values = Record<keyof Brand, string>;

function valuesOf(brand: Brand): Values {
  return Object.fromEntries(brandSchema.keyof().options.map((name) => [name, brand[name] ?? ""])) as Values;
}

function ColourField({
  form,
  name,
  label,
}: {
  form: UseFormReturn<Values>;
  name: "accentColor" | "backgroundColor";
  label: string;
}): ReactNode {
  const colour = brandSchema.shape[name].safeParse(useWatch({ control: form.control, name })).data;
  return (
    <Field name={name} label={label}>
      <div className="flex gap-1.5">
        <input
          type="color"
          aria-label={`Pick the ${label.toLowerCase()}`}
          className="control h-8 w-9 shrink-0 cursor-pointer p-0.5"
          value={colour ?? "#000000"}
          onChange={(event) => form.setValue(name, event.target.value, { shouldDirty: true })}
        />
        <Input className="font-mono" {...form.register(name)} />
      </div>
    </Field>
  );
}

function BrandForm({ brand }: { brand: Brand }): ReactNode {
  const canWrite = useCan("templates:write");
  const isDeveloper = useCan("templates:develop");
  const form = useForm<Values>({ defaultValues: valuesOf(brand) });
  const { isDirty } = form.formState;
  const values = useWatch({ control: form.control });
  const setLogo = (url: string): void => form.setValue("logoUrl", url, { shouldDirty: true });
  const upload = useImageUpload(setLogo);
  useUnsavedGuard(isDirty);
  const save = useSave(brand, valuesOf);

  async function submit(typed: Values): Promise<void> {
    let republished = 0;
    const saved = await save(typed, async (merged, seen = brand) => {
      const answer = await api.templates.updateBrand.mutate({
        ...withoutUnchanged(valuesOf(seen), merged),
        seen,
      });
      republished = answer.republished;
      return answer;
    });
    form.reset(valuesOf(saved));
    toast.success("Brand saved", {
      description: republished > 0 && `${plural(republished, "published template")} updated.`,
    });
  }

  const senderHint = isDeveloper ? undefined : "Only a developer can change this.";
  return (
    <div className="grid items-start gap-5 md:grid-cols-2">
      <Form form={form} onSubmit={submit}>
        <fieldset disabled={!canWrite} className="flex min-w-0 flex-col gap-5">
          <Card title="Look" description="For every email written in the visual editor or Markdown.">
            <Field name="name" label="Company name">
              <Input {...form.register("name")} />
            </Field>
            <Field name="logoUrl" label="Logo" hint="Shown in place of the name.">
              <div className="flex gap-1.5">
                <Input placeholder="https://" {...form.register("logoUrl")} />
                {values.logoUrl ? (
                  <Button onClick={() => setLogo("")}>Remove</Button>
                ) : (
                  <UploadButton upload={upload}>Upload</UploadButton>
                )}
              </div>
            </Field>
            <Field name="websiteUrl" label="Website">
              <Input
                placeholder="example.com"
                {...form.register("websiteUrl", { setValueAs: completeAddress })}
              />
            </Field>
            <div className="grid grid-cols-2 gap-4">
              <ColourField form={form} name="accentColor" label="Accent colour" />
              <ColourField form={form} name="backgroundColor" label="Background colour" />
            </div>
            <Field
              name="postalAddress"
              label="Postal address"
              hint="Many countries require one in marketing email."
            >
              <Textarea rows={2} {...form.register("postalAddress")} />
            </Field>
          </Card>
          <Card
            title="Sender"
            description="Unless a template has its own. Left empty, the provider’s is used."
          >
            <Field name="from" label="From" hint={senderHint}>
              <Input
                readOnly={!isDeveloper}
                placeholder="Acme <hello@example.com>"
                {...form.register("from")}
              />
            </Field>
            <Field name="replyTo" label="Reply-to" hint={senderHint}>
              <Input readOnly={!isDeveloper} {...form.register("replyTo")} />
            </Field>
          </Card>
        </fieldset>
        <FormActions>
          <p className="flex-1 text-xs text-muted">
            {canWrite ? "Published templates change at once." : "Your role cannot change the brand."}
          </p>
          {canWrite && <SubmitButton hotkey>Save</SubmitButton>}
        </FormActions>
      </Form>
      <BrandPreview values={values} />
    </div>
  );
}

export default function BrandPage(): ReactNode {
  const brand = useQuery(trpc.templates.brand.queryOptions({}, { gcTime: 0 }));
  return <Loaded query={brand}>{(loaded) => <BrandForm brand={loaded} />}</Loaded>;
}
