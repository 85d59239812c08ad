"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { BellRing } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { SettingsForm } from "../settings-form.tsx";

function TestButton({ disabled }: { disabled: boolean }): ReactNode {
  const test = useMutation(
    trpc.operations.testAlert.mutationOptions({
      onSuccess({ data }) {
        for (const { destination, error } of data) {
          if (error) toast.error(`The test ${destination} failed`, { description: error });
          else toast.success(`The test ${destination} was sent`);
        }
      },
    }),
  );
  return (
    <Button
      className="self-start"
      icon={BellRing}
      disabled={disabled}
      loading={test.isPending}
      onClick={() => test.mutate()}
    >
      Send a test alert
    </Button>
  );
}

function Suspension(): ReactNode {
  if (!useQuery(trpc.settings.allowList.queryOptions()).data?.alertsSuspended) return null;
  return (
    <Notice tone="warn" title="Earlier destinations are suspended">
      They were set before this installation was limited with <code>BELFRY_ALLOW_TO</code>, so they may belong
      to production and get no alerts. Set others here, or run <code>belfry allow-everyone</code> to lift the
      limit and bring them back.
    </Notice>
  );
}

export default function AlertSettingsPage(): ReactNode {
  const canWrite = useCan("settings:write");
  return (
    <SettingsForm pick={({ alerts: { email = "", webhookUrl = "" } }) => ({ alerts: { email, webhookUrl } })}>
      {(form) => (
        <Card
          title="Where alerts go"
          description="Belfry raises one for dead letters, a failing provider, refused credentials, a lane that is behind and a missing worker. They always show in the console, and an outage makes just one."
        >
          <Suspension />
          <Field
            name="alerts.webhookUrl"
            label="Webhook"
            optional
            hint="Gets a JSON POST when an alert opens and when it ends. It works even while email is down."
          >
            <Input
              type={canWrite ? "url" : "password"}
              placeholder="https://"
              {...form.register("alerts.webhookUrl")}
            />
          </Field>
          <Field name="alerts.email" label="Email address" optional hint="Sent through your email providers.">
            <Input type="email" placeholder="on-call@example.com" {...form.register("alerts.email")} />
          </Field>
          {canWrite && <TestButton disabled={form.formState.isDirty} />}
        </Card>
      )}
    </SettingsForm>
  );
}
