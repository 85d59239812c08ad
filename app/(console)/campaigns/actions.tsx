import { useMutation } from "@tanstack/react-query";
import { Ban, CalendarOff, Copy, Download, MailQuestion, Pause, Play, Plus, Trash2 } from "lucide-react";
import Link from "next/link";
import { usePathname, useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button, type ButtonProps, IconButton } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Menu, MenuItem, MenuSeparator } from "#app/_ui/menu.tsx";
import { useCan, useMasked } from "#app/_ui/viewer.ts";
import { missedItsStart } from "#server/sending/campaigns/plan/vocabulary.ts";
import { type Campaign, deliveryTotal, isSeries } from "./campaign.tsx";

interface ActionProps {
  campaign: Campaign;
  /** In a table's row. */
  compact?: boolean;
}

/** Pause or Resume, whichever applies. */
export function PauseButton({ campaign, compact }: ActionProps): ReactNode {
  const { id, name, state, startsAt } = campaign;
  const confirm = useConfirm();
  const pause = useMutation(trpc.campaigns.pause.mutationOptions());
  const resume = useMutation(trpc.campaigns.resume.mutationOptions());
  if (!useCan("campaigns:write") || !["sending", "paused", "scheduled"].includes(state)) return null;

  const paused = state === "paused";
  async function act(): Promise<void> {
    const skipsMissedRuns = isSeries(campaign) && !missedItsStart(campaign.pause?.reason);
    if (paused && startsAt && Date.parse(startsAt) < Date.now() && !skipsMissedRuns) {
      const why = campaign.pause?.reason === "cannot_start" ? `${campaign.pause.message} ` : "";
      const description = `${why}Its time has passed, so resuming starts it at once.`;
      if (!(await confirm({ title: `Send "${name}" now?`, description, action: "Send now" }))) return;
    }
    if (paused) resume.mutate({ id, seen: { pause: campaign.pause } });
    else pause.mutate({ id });
  }

  const verb = paused ? "Resume" : "Pause";
  const props = {
    icon: paused ? Play : Pause,
    loading: pause.isPending || resume.isPending,
    onClick: () => void act(),
  };
  if (compact) return <IconButton {...props} label={`${verb} ${name}`} />;
  return (
    <Button {...props} variant={paused ? "primary" : "secondary"}>
      {verb}
    </Button>
  );
}

function Changes({ campaign }: ActionProps): ReactNode {
  const { id, name, state, startedAt, endedAt, content } = campaign;
  const router = useRouter();
  const confirm = useConfirm();
  const here = usePathname();
  const open = {
    onSuccess(draft: Campaign): void {
      const path = `/campaigns/${draft.id}`;
      // Going to this very page would, once it arrived, undo the choice of a step.
      if (path !== here) router.push(path);
    },
  };
  const duplicate = useMutation(trpc.campaigns.duplicate.mutationOptions(open));
  const followUp = useMutation(trpc.campaigns.followUp.mutationOptions(open));
  const unschedule = useMutation(trpc.campaigns.unschedule.mutationOptions(open));
  const cancel = useMutation(trpc.campaigns.cancel.mutationOptions());
  const remove = useMutation(
    trpc.campaigns.delete.mutationOptions({
      meta: { refreshOnly: trpc.campaigns.list.pathKey() },
      onSuccess: () => router.push("/campaigns"),
    }),
  );

  async function askToCancel(): Promise<void> {
    const description =
      "Nothing more will be sent, and it cannot be resumed. What has gone cannot be called back.";
    const question = {
      title: `Cancel "${name}"?`,
      description,
      action: "Cancel campaign",
      cancel: "Keep it",
    };
    if (await confirm({ ...question, danger: true })) cancel.mutate({ id });
  }

  async function askToDelete(): Promise<void> {
    const question = { title: `Delete "${name}"?`, description: "This cannot be undone.", action: "Delete" };
    if (await confirm({ ...question, danger: true })) remove.mutate({ id, seen: campaign });
  }

  const underWay = state !== "draft" && !endedAt;
  const unused = !underWay && !startedAt && deliveryTotal(campaign) === 0;
  return (
    <>
      {underWay && !startedAt && (
        <MenuItem icon={CalendarOff} onSelect={() => unschedule.mutate({ id })}>
          Unschedule and edit
        </MenuItem>
      )}
      <MenuItem icon={Copy} onSelect={() => duplicate.mutate({ id })}>
        Duplicate
      </MenuItem>
      {endedAt && content?.tracked.opens && (
        <MenuItem icon={MailQuestion} onSelect={() => followUp.mutate({ id })}>
          Send again to those who did not open
        </MenuItem>
      )}
      {(underWay || unused) && <MenuSeparator />}
      {underWay && (
        <MenuItem danger icon={Ban} onSelect={() => void askToCancel()}>
          Cancel campaign
        </MenuItem>
      )}
      {unused && (
        <MenuItem danger icon={Trash2} onSelect={() => void askToDelete()}>
          Delete
        </MenuItem>
      )}
    </>
  );
}

export function CampaignMenu({ campaign, compact }: ActionProps): ReactNode {
  const canChange = useCan("campaigns:write");
  const exportable = !useMasked() && deliveryTotal(campaign) > 0;
  if (!canChange && !exportable) return null;
  return (
    <Menu label={compact ? `More actions for ${campaign.name}` : undefined}>
      {exportable && (
        <MenuItem download icon={Download} href={`/api/v1/campaigns/${campaign.id}/export`}>
          Export deliveries
        </MenuItem>
      )}
      {canChange && <Changes campaign={campaign} />}
    </Menu>
  );
}

export function NewCampaignButton({
  variant = "primary",
  list,
}: Pick<ButtonProps, "variant"> & { list?: string }): ReactNode {
  if (!useCan("campaigns:write")) return null;
  return (
    <Button asChild variant={variant} icon={Plus}>
      <Link href={list ? `/campaigns/new?list=${list}` : "/campaigns/new"}>New campaign</Link>
    </Button>
  );
}
