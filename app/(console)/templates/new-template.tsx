"use client";

import { useQuery } from "@tanstack/react-query";
import { ChevronLeft } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Checkbox, Input, Segmented } from "#app/_ui/inputs.tsx";
import { slugOf } from "#app/_ui/slug.ts";
import { Loaded } from "#app/_ui/states.tsx";
import { channelOptions } from "#app/_ui/vocabulary.tsx";
import type { Channel } from "#server/channels/registry.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { CategoryField } from "./category-field.tsx";
import { blankContent } from "./content.ts";
import { Gallery, type Starter } from "./gallery.tsx";

import { languageName } from "./languages.ts";

interface DetailsProps {
  /** What it starts as. Left out, it is blank. */
  source?: Definition;
  /** Those of the source's languages that start ticked. Left out, all do. */
  neededLocales?: string[];
  /** The workspace's. */
  defaultLocale: string;
  onBack?: () => void;
}

export function TemplateDetails({ source, neededLocales, defaultLocale, onBack }: DetailsProps): ReactNode {
  const router = useRouter();
  const offered = Object.keys(source?.content ?? {});
  const [name, setName] = useState(source?.name ?? "");
  const [typedKey, setTypedKey] = useState<string>();
  const [category, setCategory] = useState(source?.category ?? "marketing");
  const [channel, setChannel] = useState<Channel>("email");
  const [locales, setLocales] = useState(neededLocales ?? offered);
  const key = typedKey ?? slugOf(name, "");

  async function create(): Promise<void> {
    if (source && locales.length === 0) throw new Error("Choose at least one language.");
    const content = source
      ? Object.fromEntries(Object.entries(source.content).filter(([locale]) => locales.includes(locale)))
      : { [defaultLocale]: { [channel]: blankContent(channel) } };
    const definition = {
      ...source,
      name: name.trim() || undefined,
      category,
      content,
      defaultLocale: [defaultLocale, source?.defaultLocale, ...locales].find((tag) => tag && content[tag]),
    };
    await api.templates.saveDraft.mutate({ key, definition, revision: 0 });
    router.push(`/templates/${key}`);
  }

  return (
    <Form onSubmit={create}>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field name="definition.name" label="Name">
          <Input autoFocus value={name} onChange={(event) => setName(event.target.value)} />
        </Field>
        <Field name="key" label="Key" hint="What your application calls it. It cannot be changed later.">
          <Input className="font-mono" value={key} onChange={(event) => setTypedKey(event.target.value)} />
        </Field>
      </div>
      <CategoryField value={category} onChange={setCategory} />
      {!source && (
        <div className="flex flex-col gap-1.5">
          <span className="font-medium">First channel</span>
          <Segmented label="First channel" options={channelOptions} value={channel} onChange={setChannel} />
        </div>
      )}
      {offered.length > 1 && (
        <fieldset className="flex flex-wrap gap-x-5 gap-y-2">
          <legend className="mb-2 font-medium">Languages to keep</legend>
          {offered.map((locale) => (
            <Checkbox
              key={locale}
              label={languageName(locale)}
              checked={locales.includes(locale)}
              onChange={({ target }) =>
                setLocales(offered.filter((tag) => (tag === locale ? target.checked : locales.includes(tag))))
              }
            />
          ))}
        </fieldset>
      )}
      <div className="flex items-end">
        {onBack && (
          <Button variant="ghost" icon={ChevronLeft} className="-ml-2 pl-1.5" onClick={onBack}>
            Starters
          </Button>
        )}
        <div className="flex-1">
          <DialogActions>
            <SubmitButton>Create template</SubmitButton>
          </DialogActions>
        </div>
      </div>
    </Form>
  );
}

export function NewTemplate(): ReactNode {
  const settings = useQuery(trpc.settings.get.queryOptions({}));
  const [starter, setStarter] = useState<Starter | "blank">();
  if (!starter) return <Gallery onChoose={setStarter} />;
  return (
    <Loaded query={settings}>
      {({ defaultLocale }) => (
        <TemplateDetails
          source={starter === "blank" ? undefined : starter.definition}
          neededLocales={starter === "blank" ? undefined : starter.neededLocales}
          defaultLocale={defaultLocale}
          onBack={() => setStarter(undefined)}
        />
      )}
    </Loaded>
  );
}
