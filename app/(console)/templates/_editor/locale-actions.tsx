"use client";

import { useMutation } from "@tanstack/react-query";
import { Check } from "lucide-react";
import { type ReactElement, type ReactNode, useId, useState } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { plural } from "#app/_ui/format.ts";
import { Input } from "#app/_ui/inputs.tsx";
import { normalizeLocale } from "#server/platform/text/locale.ts";
import { commonLocales, languageName } from "../languages.ts";
import { useEditor } from "./context.ts";

/** Opens a locale, starting it as a copy of the default one if it is new. */
export function useOpenLocale(): (locale: string) => void {
  const { definition, defaultLocale, edit, goTo } = useEditor();
  return (locale) => {
    const copy = structuredClone(definition.content[defaultLocale] ?? {});
    if (!definition.content[locale])
      edit((current) => ({ ...current, content: { ...current.content, [locale]: copy } }));
    goTo({ view: "content", locale });
  };
}

function LocaleForm({ onChoose }: { onChoose: (locale: string) => void }): ReactNode {
  const { definition, coverage } = useEditor();
  const list = useId();
  const [typed, setTyped] = useState("");
  const [error, setError] = useState<string>();
  const wanted = coverage?.locales.filter(({ locale }) => !definition.content[locale]).slice(0, 6) ?? [];

  async function submit(): Promise<void> {
    const named = commonLocales.find((tag) => languageName(tag).toLowerCase() === typed.trim().toLowerCase());
    const locale = named ?? normalizeLocale(typed);
    if (locale) onChoose(locale);
    else setError("Choose a language from the list, or type its tag, such as fr-CA.");
  }

  return (
    <Form onSubmit={submit}>
      <Field label="Language" hint="A name, or a tag such as fr-CA." error={error}>
        <Input
          list={list}
          autoComplete="off"
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </Field>
      <datalist id={list}>
        {commonLocales
          .filter((tag) => !definition.content[tag])
          .map((tag) => (
            <option key={tag}>{languageName(tag)}</option>
          ))}
      </datalist>
      {wanted.length > 0 && (
        <div className="flex flex-wrap gap-2">
          <p className="w-full text-muted">Your recipients also read</p>
          {wanted.map(({ locale, recipients }) => (
            <Button key={locale} size="sm" onClick={() => onChoose(locale)}>
              {languageName(locale)}{" "}
              <span className="font-normal text-muted">{plural(recipients, "recipient")}</span>
            </Button>
          ))}
        </div>
      )}
      <DialogActions>
        <SubmitButton>Add language</SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function AddLocale({ trigger }: { trigger: ReactElement }): ReactNode {
  const { defaultLocale, readOnly } = useEditor();
  const openLocale = useOpenLocale();
  const [open, setOpen] = useState(false);
  if (readOnly) return null;
  return (
    <Dialog
      title="Add a language"
      description={`It starts as a copy of the ${languageName(defaultLocale)}, for you to translate.`}
      size="sm"
      trigger={trigger}
      open={open}
      onOpenChange={setOpen}
    >
      <LocaleForm
        onChoose={(locale) => {
          setOpen(false);
          openLocale(locale);
        }}
      />
    </Dialog>
  );
}

export function MarkReviewed({ locale }: { locale: string }): ReactNode {
  const { save, readOnly } = useEditor();
  const review = useMutation({ mutationFn: () => save([locale]) });
  return (
    !readOnly && (
      <Button size="sm" icon={Check} loading={review.isPending} onClick={() => review.mutate()}>
        Mark as up to date
      </Button>
    )
  );
}
