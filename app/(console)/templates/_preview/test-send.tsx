"use client";

import { type ReactNode, useState } from "react";
import { api } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input, Segmented, Select } from "#app/_ui/inputs.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import { channelNames, optionsOf } from "#app/_ui/vocabulary.tsx";
import type { Channel } from "#server/channels/registry.ts";
import { useEditor } from "../_editor/context.ts";
import { problemsOf, summarise } from "../_editor/problems.ts";
import { channelsIn } from "../content.ts";
import { languageName } from "../languages.ts";
import { TestOutcome } from "../test-outcome.tsx";
import { PersonPicker } from "./person-picker.tsx";
import type { Person } from "./use-preview.ts";

const targets = [
  { value: "address", label: "An address" },
  { value: "recipient", label: "A recipient" },
];

export function TestSend(): ReactNode {
  const editor = useEditor();
  const { template, definition } = editor;
  const viewer = useViewer();
  const offered = channelsIn(definition);
  const [channel, setChannel] = useState(
    offered.find((name) => name === editor.channel) ?? offered[0] ?? "email",
  );
  const [locale, setLocale] = useState(editor.locale);
  const [addresses, setAddresses] = useState({ email: viewer.email, sms: "" });
  // Never the person in the preview: they are a customer, and this would really reach them.
  const [recipient, setRecipient] = useState<Person>();
  const [sentId, setSentId] = useState<string>();
  const [target, setTarget] = useState("address");
  const hasAddress = channel === "email" || channel === "sms";
  const toAddress = hasAddress && target === "address";

  async function send(): Promise<void> {
    const address = channel === "email" ? { email: addresses.email } : { phone: addresses.sms };
    // The address alone: a name or attributes given with it would be saved on whoever has that address.
    const to = toAddress ? address : recipient?.id;
    if (!to) throw new Error("Choose the recipient who should get it.");
    try {
      const test = { key: template.key, definition, to, locale, channels: [channel] };
      setSentId((await api.templates.testSend.mutate(test)).id);
    } catch (error) {
      const [problem] = problemsOf(error);
      if (problem?.field.startsWith("data."))
        throw new Error(`Give ${problem.field} a value in the preview’s sample data first.`);
      throw problem?.field.startsWith("content.") ? new Error(summarise(problem)) : error;
    }
  }

  if (sentId) {
    return (
      <>
        <TestOutcome id={sentId} />
        <DialogActions cancel="Done">
          <Button onClick={() => setSentId(undefined)}>Send another</Button>
        </DialogActions>
      </>
    );
  }
  return (
    <Form onSubmit={send}>
      <div className="grid grid-cols-2 gap-4">
        <Field label="Channel">
          <Select
            options={optionsOf(offered, (name) => channelNames[name])}
            value={channel}
            onChange={(event) => setChannel(event.target.value as Channel)}
          />
        </Field>
        <Field label="Language">
          <Select
            options={optionsOf(Object.keys(definition.content), languageName)}
            value={locale}
            onChange={(event) => setLocale(event.target.value)}
          />
        </Field>
      </div>
      {hasAddress && <Segmented label="Send it to" options={targets} value={target} onChange={setTarget} />}
      {toAddress ? (
        <Field
          name="to"
          label={channel === "email" ? "Email address" : "Phone number"}
          hint="To test with a name and attributes, send it to a recipient."
        >
          <Input
            type={channel === "email" ? "email" : "tel"}
            value={addresses[channel]}
            onChange={(event) => setAddresses({ ...addresses, [channel]: event.target.value })}
          />
        </Field>
      ) : (
        <div className="flex flex-col items-start gap-1.5">
          <PersonPicker label="Send to" person={recipient} onChange={setRecipient} />
          <p className="text-xs text-muted">It really reaches this recipient, so choose your own account.</p>
        </div>
      )}
      <DialogActions>
        <SubmitButton>Send test</SubmitButton>
      </DialogActions>
    </Form>
  );
}
