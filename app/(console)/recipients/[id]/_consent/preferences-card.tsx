"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Link2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { type Outputs, queryClient, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card, Facts } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { CodeBlock } from "#app/_ui/copy.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { formatTime } from "#app/_ui/format.ts";
import { Switch } from "#app/_ui/inputs.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { useCategories } from "../../../templates/categories.ts";
import { ChoiceGrid, type Patch } from "./choice-grid.tsx";
import { LimitsForm } from "./limits-form.tsx";

type Preferences = Outputs["preferences"]["get"];

function LinkButton({ recipientId }: { recipientId: string }): ReactNode {
  const links = useMutation(trpc.preferences.createLinks.mutationOptions());
  return (
    <>
      <Button
        size="sm"
        icon={Link2}
        loading={links.isPending}
        onClick={() => links.mutate({ id: recipientId })}
      >
        Their link
      </Button>
      {links.data && (
        <Dialog
          open
          title="Their preference centre"
          description="Anyone with this link can change this person's preferences and read their latest subjects, so send it only to them. If you leave the team, it opens only their marketing choices."
          onOpenChange={() => links.reset()}
        >
          <CodeBlock label="Link to the preference centre" code={links.data.preferences} />
          <DialogActions cancel="Done" />
        </Dialog>
      )}
    </>
  );
}

function Limits({ recipientId, preferences }: { recipientId: string; preferences: Preferences }): ReactNode {
  const canWrite = useCan("recipients:write");
  const [editing, setEditing] = useState(false);
  const [shownAt] = useState(Date.now);
  const { quietHours, pausedUntil, maxPerWeek } = preferences;
  return (
    <div className="flex items-start justify-between gap-4 border-t pt-4">
      <Facts
        items={{
          "Quiet hours": quietHours ? `${quietHours.from} to ${quietHours.to}` : "None",
          Pause: pausedUntil
            ? `${new Date(pausedUntil).getTime() > shownAt ? "Until" : "Ended on"} ${formatTime(pausedUntil)}`
            : "None",
          "Weekly limit": maxPerWeek ?? "None",
        }}
      />
      {canWrite && (
        <Dialog
          title="Quiet hours and limits"
          description="Leave a field empty for none."
          open={editing}
          onOpenChange={setEditing}
          trigger={
            <Button size="sm" aria-label="Change quiet hours and limits">
              Change
            </Button>
          }
        >
          <LimitsForm recipientId={recipientId} preferences={preferences} onDone={() => setEditing(false)} />
        </Dialog>
      )}
    </div>
  );
}

export function PreferencesCard({ recipientId: id }: { recipientId: string }): ReactNode {
  const canWrite = useCan("recipients:write");
  const confirm = useConfirm();
  const preferences = useQuery(trpc.preferences.get.queryOptions({ id }));
  const categories = useCategories();
  const update = useMutation(
    trpc.preferences.update.mutationOptions({
      onSuccess: (saved) => queryClient.setQueryData(trpc.preferences.get.queryKey({ id }), saved),
    }),
  );

  async function change(patch: Patch, grants: boolean): Promise<void> {
    const description = "Do this only if they have asked for it. It is recorded under your name.";
    if (
      grants &&
      !(await confirm({ title: "Has this person agreed?", description, action: "They have agreed" }))
    )
      return;
    update.mutate({ id, ...patch });
  }

  return (
    <Card title="Preferences" actions={canWrite && <LinkButton recipientId={id} />}>
      <Loaded query={preferences}>
        {(current) => (
          <>
            <fieldset disabled={!canWrite} className="flex min-w-0 flex-col gap-4">
              <Switch
                label="Allow marketing"
                hint={
                  current.allMarketing
                    ? "As chosen below."
                    : "They have left all marketing, whatever is ticked below."
                }
                checked={current.allMarketing}
                onChange={({ target: { checked } }) => void change({ allMarketing: checked }, checked)}
              />
              <ChoiceGrid
                preferences={current}
                categories={categories}
                onChange={(patch, grants) => void change(patch, grants)}
              />
            </fieldset>
            <Limits recipientId={id} preferences={current} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
