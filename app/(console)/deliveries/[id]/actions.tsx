"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { RotateCcw } from "lucide-react";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { reasonNames } from "#app/_ui/vocabulary.tsx";
import { LiftButton } from "../../suppressions/lift-button.tsx";
import { mayBlameAddress } from "./address-blame.ts";
import { FixAddress } from "./fix-address.tsx";
import { SendAgain, SendToCorrectedAddress } from "./resend.tsx";
import { contactChannels } from "#server/channels/registry.ts";

type Delivery = Outputs["deliveries"]["get"];

function Retry({ delivery }: { delivery: Delivery }): ReactNode {
  const { id, state, replayable } = delivery;
  const confirm = useConfirm();
  const replay = useMutation(
    trpc.deliveries.replay.mutationOptions({ onSuccess: () => toast.success("Queued again") }),
  );

  async function askToReplay(): Promise<void> {
    const question = {
      title: "Replay it?",
      description: "The first attempt may have arrived, so this person could get the message twice.",
      action: "Replay",
    };
    if (state === "failed" || (await confirm(question))) replay.mutate({ id });
  }

  const sendAgain = <SendAgain delivery={delivery} />;
  if (!replayable) return sendAgain;
  return (
    <div className="grid grid-cols-[auto_minmax(0,16rem)] items-center gap-x-3 gap-y-2">
      <Button variant="primary" icon={RotateCcw} loading={replay.isPending} onClick={askToReplay}>
        Replay
      </Button>
      <p className="text-xs text-muted">Retries this delivery, which then leaves the dead letters.</p>
      {sendAgain}
      <p className="text-xs text-muted">Makes a new message with the same data, in place of this one.</p>
    </div>
  );
}

function LiftSuppressions({ address }: { address: string }): ReactNode {
  const { data } = useQuery(trpc.preferences.suppressions.queryOptions({ address }));
  const suppressions = data?.data ?? [];
  return suppressions.map((one) => (
    <LiftButton
      key={one.reason}
      suppression={one}
      label={`Lift the suppression${suppressions.length > 1 ? ` (${reasonNames[one.reason]})` : ""}`}
    />
  ));
}

/** Those that the viewer's role allows, and that can still do some good. */
export function DeliveryActions({ delivery }: { delivery: Delivery }): ReactNode {
  const [canAct, canWrite] = [useCan("deliveries:act"), useCan("recipients:write")];
  const { channel, state, currentAddress, redirected, guest, recipientDeleted, secretsDeleted } = delivery;
  if (recipientDeleted) return null;
  const hasAddress = canWrite && contactChannels.includes(channel);
  const canResend = canAct && !secretsDeleted && state !== "sending";
  const mayBeWrong = hasAddress && mayBlameAddress(delivery.reason);
  return (
    <>
      {hasAddress && currentAddress && <LiftSuppressions address={currentAddress} />}
      {mayBeWrong && canResend && <SendToCorrectedAddress delivery={delivery} />}
      {mayBeWrong && !canResend && !guest && !redirected && <FixAddress delivery={delivery} />}
      {canResend && state !== "queued" && <Retry delivery={delivery} />}
    </>
  );
}
