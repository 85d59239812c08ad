import { useMutation } from "@tanstack/react-query";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Notice, Sentences } from "#app/_ui/notice.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import type { Campaign } from "./campaign.tsx";

/** On a scheduled campaign that is no longer what was reviewed. */
export function ChangedSinceReview({ campaign }: { campaign: Campaign }): ReactNode {
  const { id, changesSinceReview } = campaign;
  const [, setStep] = useQueryState("step");
  const unschedule = useMutation(
    trpc.campaigns.unschedule.mutationOptions({ onSuccess: () => setStep("review") }),
  );
  const action = useCan("campaigns:write") && (
    <Button size="sm" loading={unschedule.isPending} onClick={() => unschedule.mutate({ id })}>
      Unschedule and review
    </Button>
  );
  return (
    <Notice
      tone="warn"
      title="It has changed since it was reviewed, so it will not start by itself"
      action={action}
    >
      <Sentences label="What has changed" items={changesSinceReview ?? []} />
    </Notice>
  );
}
