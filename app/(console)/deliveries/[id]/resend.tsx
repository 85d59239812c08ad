"use client";

import { Pencil, Send } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { api, type Outputs } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Checkbox, Input } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { outcomeHref } from "../notification-badge.tsx";
import { useSharedAddressCheck } from "../../_audience/use-shared-address.ts";
import { overtakenBy } from "#app/_ui/use-save.tsx";

type Delivery = Outputs["deliveries"]["get"];

function ResendForm({ delivery, correcting }: { delivery: Delivery; correcting?: boolean }): ReactNode {
  const { id, channel, guest, redirected, copies, sentAt } = delivery;
  const router = useRouter();
  const checkAddresses = useSharedAddressCheck();
  // The page goes on polling behind the dialog, so these are kept as they were when the dialog opened.
  const [seen, setSeen] = useState({
    resends: delivery.timeline.filter(({ type }) => type === "resent").length,
    currentAddress: delivery.currentAddress,
  });
  const [wasResent] = useState(delivery.resent);
  const [address, setAddress] = useState(delivery.currentAddress ?? "");
  const [saveAddress, setSaveAddress] = useState(true);
  const [withCopies, setWithCopies] = useState(false);
  const canSave = !guest && !redirected;

  async function send(): Promise<void> {
    const correction = correcting ? { address, saveAddress: canSave && saveAddress } : {};
    // A guest is only an address, so their message is meant for whoever has the right one.
    if (correcting && !guest && !(await checkAddresses(delivery.recipientId, [address]))) return;
    try {
      const sent = await api.deliveries.resend.mutate({ id, copies: withCopies, ...correction, seen });
      router.push(outcomeHref(sent.id));
    } catch (error) {
      // The form now says what has changed, so a second press is a choice.
      setSeen({ ...seen, ...overtakenBy(error) });
      throw error;
    }
  }

  return (
    <Form onSubmit={send}>
      {wasResent && (
        <Notice tone="warn">The team has already sent this again. The timeline says when.</Notice>
      )}
      {correcting && (
        <Field name="address" label={channel === "sms" ? "Phone number" : "Email address"}>
          <Input
            type={channel === "sms" ? "tel" : "email"}
            autoComplete="off"
            value={address}
            onChange={(event) => setAddress(event.target.value)}
          />
        </Field>
      )}
      {correcting && canSave && (
        <Checkbox
          label="Save it on their profile"
          hint="All their messages then go there. Correct the application’s own copy too, or it may put the old one back."
          checked={saveAddress}
          onChange={(event) => setSaveAddress(event.target.checked)}
        />
      )}
      {copies.length > 0 && (
        <Checkbox
          label="Also send it to the cc and bcc addresses"
          hint={`${copies.join(", ")}. ${sentAt ? "The first message went there too." : "The first message may not have reached them."}`}
          checked={withCopies}
          onChange={(event) => setWithCopies(event.target.checked)}
        />
      )}
      <DialogActions>
        <SubmitButton>{correcting ? "Send" : "Send again"}</SubmitButton>
      </DialogActions>
    </Form>
  );
}

export function SendAgain({ delivery }: { delivery: Delivery }): ReactNode {
  return (
    <Dialog
      size="sm"
      title="Send this message again?"
      description={
        <span className="wrap-anywhere">
          A new message with the same data goes to {delivery.currentAddress ?? "this person"}. Their
          preferences still apply.
        </span>
      }
      trigger={<Button icon={Send}>Send again</Button>}
    >
      <ResendForm delivery={delivery} />
    </Dialog>
  );
}

export function SendToCorrectedAddress({ delivery }: { delivery: Delivery }): ReactNode {
  return (
    <Dialog
      size="sm"
      title="Send to a corrected address"
      description={`A new message with the same data goes there${delivery.state === "queued" ? ", and this one is cancelled" : ""}. Make sure that the address is theirs.`}
      trigger={<Button icon={Pencil}>Send to a corrected address</Button>}
    >
      <ResendForm delivery={delivery} correcting />
    </Dialog>
  );
}
