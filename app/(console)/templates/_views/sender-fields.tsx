"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Field } from "#app/_ui/form.tsx";
import { Input, Switch } from "#app/_ui/inputs.tsx";
import type { Definition, EmailDefinition } from "#server/content/definition/definition.ts";
import { useEditor } from "../_editor/context.ts";
import { withContent } from "../content.ts";
import { languageName } from "../languages.ts";

type Sender = Pick<EmailDefinition, "from" | "replyTo">;

function withSender(definition: Definition, locales: string[], sender: Sender): Definition {
  return locales.reduce((changed, locale) => {
    const email = changed.content[locale]?.email;
    return email ? withContent(changed, locale, "email", { ...email, ...sender }) : changed;
  }, definition);
}

/** The sender of these locales' emails, shown from the first. */
function SenderRow({ locales, suffix = "" }: { locales: string[]; suffix?: string }): ReactNode {
  const { definition, edit, problems } = useEditor();
  const brand = useQuery(trpc.templates.brand.queryOptions({})).data;
  const [first = ""] = locales;
  const fields = [
    { name: "from", label: "Sender", placeholder: brand?.from ?? "Acme <hello@example.com>" },
    { name: "replyTo", label: "Reply-to", placeholder: brand?.replyTo },
  ] as const;
  return (
    <div className="grid gap-4 sm:grid-cols-2">
      {fields.map(({ name, label, placeholder }) => {
        const path = `content.${first}.email.${name}`;
        return (
          <Field
            key={name}
            optional
            label={label + suffix}
            error={problems.find(({ field }) => field === path)?.message}
          >
            <Input
              placeholder={placeholder}
              value={definition.content[first]?.email?.[name] ?? ""}
              onChange={({ target: { value } }) =>
                edit((current) => withSender(current, locales, { [name]: value || undefined }), path)
              }
            />
          </Field>
        );
      })}
    </div>
  );
}

export function SenderFields(): ReactNode {
  const { definition, defaultLocale, edit } = useEditor();
  const locales = [...new Set([defaultLocale, ...Object.keys(definition.content)])].filter(
    (tag) => definition.content[tag]?.email,
  );
  const senders = locales.map((tag): Sender => {
    const { from, replyTo } = definition.content[tag]?.email ?? {};
    return { from, replyTo };
  });
  const [wantsEach, setWantsEach] = useState(false);
  const each = wantsEach || new Set(senders.map((sender) => JSON.stringify(sender))).size > 1;

  function toggle(): void {
    setWantsEach(!each);
    if (each) edit((current) => withSender(current, locales, senders[0] ?? {}));
  }

  return (
    <>
      {each ? (
        locales.map((tag) => <SenderRow key={tag} locales={[tag]} suffix={` in ${languageName(tag)}`} />)
      ) : (
        <SenderRow locales={locales} />
      )}
      {locales.length > 1 && <Switch label="Different in each language" checked={each} onChange={toggle} />}
    </>
  );
}
