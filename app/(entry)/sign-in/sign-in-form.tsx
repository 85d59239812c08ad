"use client";

import Link from "next/link";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { failureOf } from "#app/_ui/api.ts";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { codeNeeded } from "#server/workspace/team/vocabulary.ts";
import { type Credentials, enter, startSession } from "../enter.ts";

interface SignInFormProps {
  next?: string;
  /** For someone whose session ended on a page that must stay as it is. */
  again?: { email: string; onSignedIn: () => void };
}

const aside = "self-center py-0.5 text-muted hover:text-ink";

export function SignInForm({ next, again }: SignInFormProps): ReactNode {
  const form = useForm<Credentials>({ defaultValues: again && { email: again.email } });
  const [asksCode, setAsksCode] = useState(false);

  async function submit(values: Credentials): Promise<void> {
    const entering = again ? startSession(values).then(again.onSignedIn) : enter(values, next);
    await entering.catch((error: unknown) => {
      if (failureOf(error).message !== codeNeeded) throw error;
      setAsksCode(true);
    });
  }

  return (
    <Form form={form} onSubmit={submit}>
      <Field name="email" label="Email">
        <Input
          type="email"
          autoComplete="username"
          autoFocus={!again}
          readOnly={Boolean(again)}
          // A dialog gives the focus to its first stop, which must be the password.
          tabIndex={again && -1}
          {...form.register("email", { required: "Enter your email address." })}
        />
      </Field>
      <Field name="password" label="Password">
        <Input
          type="password"
          autoComplete="current-password"
          autoFocus={Boolean(again)}
          {...form.register("password", { required: "Enter your password." })}
        />
      </Field>
      {asksCode && (
        <Field name="code" label="Code" hint="From your authenticator app. A recovery code works too.">
          <Input
            autoComplete="one-time-code"
            autoFocus
            {...form.register("code", { required: codeNeeded })}
          />
        </Field>
      )}
      <SubmitButton className="mt-2 h-9">Sign in</SubmitButton>
      {again ? (
        <Link href="/sign-in" target="_blank" prefetch={false} className={aside}>
          Sign in another way, in a new tab
        </Link>
      ) : (
        <Link href="/forgot-password" prefetch={false} className={aside}>
          Forgot your password?
        </Link>
      )}
    </Form>
  );
}
