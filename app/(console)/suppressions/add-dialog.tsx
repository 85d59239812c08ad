"use client";

import type { ReactNode } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api } from "#app/_ui/api.ts";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";

interface Values {
  address: string;
  detail: string;
}

function AddForm({ onDone }: { onDone: () => void }): ReactNode {
  const form = useForm<Values>({ defaultValues: { address: "", detail: "" } });

  async function add(values: Values): Promise<void> {
    const { address } = await api.preferences.suppress.mutate({ ...values, createOnly: true });
    toast.success(`${address} is suppressed`);
    onDone();
  }

  return (
    <Form form={form} onSubmit={add}>
      <Field name="address" label="Email address or phone number">
        <Input autoComplete="off" {...form.register("address")} />
      </Field>
      <Field name="detail" label="Note" optional hint="Why, for whoever thinks of lifting it.">
        <Input autoComplete="off" {...form.register("detail")} />
      </Field>
      <DialogActions>
        <SubmitButton>Suppress</SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function AddDialog({
  open,
  onOpenChange,
}: {
  open: boolean;
  onOpenChange: (open: boolean) => void;
}): ReactNode {
  return (
    <Dialog
      title="Suppress an address"
      description="It will get nothing at all, not even sign-in codes or receipts. To stop only marketing, use the person's preferences instead."
      open={open}
      onOpenChange={onOpenChange}
    >
      <AddForm onDone={() => onOpenChange(false)} />
    </Dialog>
  );
}
