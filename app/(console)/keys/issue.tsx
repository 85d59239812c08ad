"use client";

import { type ReactNode, useState } from "react";
import { api } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Select } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { ShownOnce } from "#app/_ui/shown-once.tsx";
import { defaultOverlapSeconds } from "#server/workspace/keys/vocabulary.ts";
import { KeyForm } from "./key-form.tsx";

const overlaps = [
  { value: "3600", label: "In an hour" },
  { value: "86400", label: "In a day" },
  { value: "604800", label: "In a week" },
  { value: "0", label: "Now, because it has leaked" },
];

function Issued({ token }: { token: string }): ReactNode {
  return (
    <>
      <Notice tone="warn">Copy this key now. Belfry keeps only a hash, and cannot show it again.</Notice>
      <ShownOnce label="Your new key" code={token} />
    </>
  );
}

export function NewKey(): ReactNode {
  const [token, setToken] = useState<string>();
  if (token) return <Issued token={token} />;
  return <KeyForm onSubmit={async (choice) => setToken((await api.keys.create.mutate(choice)).token)} />;
}

export function RotateKey({ id }: { id: number }): ReactNode {
  const [token, setToken] = useState<string>();
  const [overlapSeconds, setOverlapSeconds] = useState(defaultOverlapSeconds);
  if (token) return <Issued token={token} />;
  return (
    <Form onSubmit={async () => setToken((await api.keys.rotate.mutate({ id, overlapSeconds })).token)}>
      <Field
        label="The old key stops working"
        hint="Until then both work, so that you can deploy the new one."
      >
        <Select
          options={overlaps}
          value={overlapSeconds}
          onChange={(event) => setOverlapSeconds(Number(event.target.value))}
        />
      </Field>
      <DialogActions>
        <SubmitButton>Rotate key</SubmitButton>
      </DialogActions>
    </Form>
  );
}
