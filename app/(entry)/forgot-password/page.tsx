"use client";

import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { api } from "#app/_ui/api.ts";
import { Code } from "#app/_ui/copy.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { EntryCard } from "../../_ui/entry-card.tsx";

export default function ForgotPasswordPage(): ReactNode {
  const form = useForm<{ email: string }>();
  const [asked, setAsked] = useState(false);

  async function ask(values: { email: string }): Promise<void> {
    await api.team.passwordReset.request.mutate(values);
    setAsked(true);
  }

  return (
    <EntryCard title="Reset your password" description="Belfry mails you a link that works for an hour.">
      {asked ? (
        <div role="status" className="flex flex-col gap-4">
          <Notice tone="good">If that address has an account, the link is on its way.</Notice>
          <p className="text-muted">
            Nothing came? Belfry may have no email provider yet. An owner can make you a link on the Team
            page, and so can <Code>belfry team reset-password</Code> on the server.
          </p>
        </div>
      ) : (
        <Form form={form} onSubmit={ask}>
          <Field name="email" label="Email">
            <Input type="email" autoComplete="username" autoFocus {...form.register("email")} />
          </Field>
          <SubmitButton className="mt-2 h-9">Send the link</SubmitButton>
        </Form>
      )}
      <Link
        href="/sign-in"
        prefetch={false}
        className="mx-auto mt-4 block w-fit py-0.5 text-muted hover:text-ink"
      >
        Back to sign-in
      </Link>
    </EntryCard>
  );
}
