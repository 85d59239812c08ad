"use client";

import { Pencil } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useForm } from "react-hook-form";
import { toast } from "sonner";
import { api, type Outputs } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { useSave } from "#app/_ui/use-save.tsx";
import { useSharedAddressCheck } from "../../_audience/use-shared-address.ts";

type Delivery = Outputs["deliveries"]["get"];

function AddressForm({ delivery, onSaved }: { delivery: Delivery; onSaved: () => void }): ReactNode {
  const [field, label, type] =
    delivery.channel === "sms"
      ? (["phone", "Phone number", "tel"] as const)
      : (["email", "Email address", "email"] as const);
  const form = useForm<Record<string, string>>({ defaultValues: { [field]: delivery.currentAddress ?? "" } });
  const save = useSave(
    { [field]: delivery.currentAddress },
    (stored: Partial<Record<typeof field, string | null>>) => ({
      [field]: stored[field] ?? "",
    }),
  );
  const checkAddresses = useSharedAddressCheck();
  async function submit(values: Record<string, string>): Promise<void> {
    if (!(await checkAddresses(delivery.recipientId, [values[field]]))) return;
    await save(values, (merged, seen) =>
      api.recipients.put.mutate({ id: delivery.recipientId, ...merged, seen }),
    );
    toast.success(`${label} saved`);
    onSaved();
  }
  return (
    <Form form={form} onSubmit={submit}>
      <Field name={field} label={label}>
        <Input type={type} autoComplete="off" {...form.register(field)} />
      </Field>
      <DialogActions>
        <SubmitButton>Save</SubmitButton>
      </DialogActions>
    </Form>
  );
}

/** For a message that cannot be sent again, so that the next one arrives. */
export function FixAddress({ delivery }: { delivery: Delivery }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog
      size="sm"
      title="Fix the address"
      description="All their messages will go there, those that wait included. If the application keeps its own copy, correct that too, or it may put the old one back."
      trigger={<Button icon={Pencil}>Fix the address</Button>}
      open={open}
      onOpenChange={setOpen}
    >
      <AddressForm delivery={delivery} onSaved={() => setOpen(false)} />
    </Dialog>
  );
}
