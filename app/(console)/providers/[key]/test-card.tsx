"use client";

import { useQuery } from "@tanstack/react-query";
import { Send } from "lucide-react";
import Link from "next/link";
import { type ReactNode, useState } from "react";
import { api, type Outputs, trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import { channelDefinitions } from "#server/channels/registry.ts";
import type { ProviderView } from "#server/providers/setup/providers.ts";

type Result = Outputs["providers"]["sendTest"];

const addressLabels = {
  email: "Email address",
  phone: "Phone number",
  device: "Device token",
  recipient: "Recipient's id",
};

function Answer({ result, sandbox }: { result: Result; sandbox: boolean }): ReactNode {
  const { outcome, explanation, detail, providerMessageId, awaitingReport } = result;
  const unsettled = awaitingReport || outcome === "throttled" || outcome === "in_doubt";
  const tone = unsettled ? "warn" : outcome === "accepted" ? "good" : "bad";
  const said = detail ?? (providerMessageId && `Its id: ${providerMessageId}`);
  return (
    <Notice tone={tone} title={explanation}>
      {awaitingReport && <p>Its report appears here when it comes.</p>}
      {said && <p className="mt-1 font-mono text-xs">{said}</p>}
      {sandbox && (
        <Link href="/sandbox" className="link">
          See it in the sandbox
        </Link>
      )}
    </Notice>
  );
}

export function TestCard({ provider }: { provider: ProviderView }): ReactNode {
  const { email } = useViewer();
  const [to, setTo] = useState(provider.channel === "email" ? email : "");
  const [answer, setAnswer] = useState<Result>();
  const report = useQuery(
    trpc.providers.testResult.queryOptions(
      { key: provider.key, id: answer?.id ?? "" },
      {
        enabled: answer?.awaitingReport === true,
        refetchInterval: ({ state }) => state.data?.awaitingReport !== false && !state.error && 3000,
      },
    ),
  );
  const result = report.data ?? answer;

  async function send(): Promise<void> {
    setAnswer(undefined);
    setAnswer(await api.providers.sendTest.mutate({ key: provider.key, to }));
  }

  return (
    <Card
      title="Send a test"
      description="One short message, straight through this provider with its saved settings."
    >
      <Form onSubmit={send}>
        <Field
          name="to"
          label={
            provider.platform === "webpush"
              ? "Subscription, as JSON"
              : addressLabels[channelDefinitions[provider.channel].address]
          }
        >
          <Input
            value={to}
            placeholder={provider.channel === "sms" ? "+44 7700 900123" : undefined}
            onChange={(event) => setTo(event.target.value)}
          />
        </Field>
        <SubmitButton variant="secondary" icon={Send}>
          Send test
        </SubmitButton>
      </Form>
      <div role="status" className="empty:-mt-4">
        {result && <Answer result={result} sandbox={provider.type === "sandbox"} />}
      </div>
    </Card>
  );
}
