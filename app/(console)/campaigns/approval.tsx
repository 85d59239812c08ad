import { useMutation, useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { plural } from "#app/_ui/format.ts";
import { Notice, Sentences } from "#app/_ui/notice.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import type { Campaign } from "./campaign.tsx";

type Approval = Outputs["campaigns"]["approval"];

function useApproval({ id, audienceSize, endedAt }: Campaign): Approval | undefined {
  const enabled = audienceSize === null && endedAt === null;
  const { data } = useQuery(trpc.campaigns.approval.queryOptions({ id }, { enabled }));
  return enabled ? data : undefined;
}

export function useAwaitsApproval(campaign: Campaign): boolean {
  const state = useApproval(campaign)?.state;
  return state === "needed" || state === "requested" || state === "outdated";
}

/** Where a campaign stands with its second person, and the viewer's next step. */
export function ApprovalNotice({ campaign }: { campaign: Campaign }): ReactNode {
  const { id } = campaign;
  const approval = useApproval(campaign);
  const canWrite = useCan("campaigns:write");
  const ask = useMutation(trpc.campaigns.requestApproval.mutationOptions());
  const approve = useMutation(trpc.campaigns.approve.mutationOptions());
  if (!approval || approval.state === "not_needed") return null;
  const { state, above, request, changes } = approval;

  if (state === "approved") {
    return (
      <Notice tone="good" title={`Approved by ${request?.approvedBy}`}>
        A change to its content, audience or schedule would need a new approval.
      </Notice>
    );
  }
  if (state === "requested" && request) {
    const action = request.mayApprove && (
      <Button loading={approve.isPending} onClick={() => approve.mutate({ id, requestId: request.id })}>
        Approve
      </Button>
    );
    return (
      <Notice tone="info" title="Waiting for approval" action={action}>
        {request.requestedBy} asked to send this to {plural(request.audienceSize, "person", "people")}.
        {!request.mayApprove && " Pass this page's address to a colleague who runs campaigns."}
        {changes.length > 0 && <p className="mt-2 font-medium">Since it was last approved:</p>}
        <Sentences label="What has changed" items={changes} />
      </Notice>
    );
  }
  const action = canWrite && (
    <Button loading={ask.isPending} onClick={() => ask.mutate({ id })}>
      Ask for approval
    </Button>
  );
  return (
    <Notice tone="warn" title="This campaign needs a second person's approval" action={action}>
      {state === "outdated"
        ? "Its content, audience or schedule has changed since approval was last asked for."
        : `It goes to more than ${plural(above ?? 0, "person", "people")}.`}
      <Sentences label="What has changed" items={changes} />
    </Notice>
  );
}
