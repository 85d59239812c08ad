"use client";

import { useMutation } from "@tanstack/react-query";
import { Plus } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { sourcePhrases } from "#server/audience/consent/wording.ts";
import { useLists } from "../../_audience/use-lists.ts";
import { MembershipBadge } from "../membership-badge.tsx";
import type { Profile } from "../../_audience/people.ts";

export function ListsCard({ recipient: { id, lists, guest } }: { recipient: Profile }): ReactNode {
  const canWrite = useCan("recipients:write") && !guest;
  const confirm = useConfirm();
  const others = useLists().filter(({ key }) => !lists.some((list) => list.key === key));
  const leave = useMutation(
    trpc.recipients.lists.removeMember.mutationOptions({ onSuccess: () => toast.success("Unsubscribed") }),
  );
  const join = useMutation(
    trpc.recipients.lists.putMember.mutationOptions({
      onSuccess({ state, notAsked }) {
        if (notAsked) toast.warning("No confirmation email was sent", { description: notAsked });
        else toast.success(state === "pending" ? "A confirmation email is queued" : "Subscribed");
      },
    }),
  );

  async function rejoin(key: string, name: string): Promise<void> {
    const description = "They left this list. Subscribe them again only if they asked for it.";
    if (await confirm({ title: `Subscribe to ${name} again?`, description, action: "Subscribe" })) {
      join.mutate({ key, id, seen: { state: "unsubscribed" } });
    }
  }

  async function askToLeave(key: string, name: string): Promise<void> {
    const confirmed = await confirm({
      title: `Unsubscribe them from ${name}?`,
      description: "This is recorded as their leaving the list, so no import puts them back on it.",
      action: "Unsubscribe",
      danger: true,
    });
    if (confirmed) leave.mutate({ key, id });
  }

  const add = canWrite && others.length > 0 && (
    <Menu
      trigger={
        <Button size="sm" icon={Plus}>
          Add to list
        </Button>
      }
    >
      {others.map(({ key, name }) => (
        <MenuItem key={key} onSelect={() => join.mutate({ key, id, seen: { state: null } })}>
          {name}
        </MenuItem>
      ))}
    </Menu>
  );
  return (
    <Card title="Lists" actions={add}>
      {lists.length === 0 && <p className="text-muted">{guest ? "A guest joins no list." : "On no list."}</p>}
      <ul className="flex flex-col gap-3 empty:hidden">
        {lists.map(({ key, name, state, source, changedAt }) => (
          <li key={key} className="flex items-center gap-3">
            <div className="min-w-0 flex-1">
              <Link href={`/lists/${key}`} className="link font-medium wrap-anywhere">
                {name}
              </Link>
              <p className="text-xs text-muted">
                <RelativeTime at={changedAt} />, {sourcePhrases[source]}
              </p>
            </div>
            <MembershipBadge state={state} />
            {canWrite && (
              <Menu label={`Change ${name}`}>
                {state === "unsubscribed" && (
                  <MenuItem onSelect={() => void rejoin(key, name)}>Subscribe again</MenuItem>
                )}
                {state === "pending" && (
                  <MenuItem onSelect={() => join.mutate({ key, id, seen: { state } })}>
                    Ask again to confirm
                  </MenuItem>
                )}
                {state !== "unsubscribed" && (
                  <MenuItem onSelect={() => void askToLeave(key, name)}>Unsubscribe</MenuItem>
                )}
              </Menu>
            )}
          </li>
        ))}
      </ul>
    </Card>
  );
}
