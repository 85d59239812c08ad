"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, type Outputs, trpc } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { Field, Form, SubmitButton } from "#app/_ui/form.tsx";
import { Input } from "#app/_ui/inputs.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { askForFreeKey, slugOf } from "#app/_ui/slug.ts";
import { useSave } from "#app/_ui/use-save.tsx";
import { useUnsavedGuard } from "#app/_ui/use-unsaved-guard.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { isSameValue } from "#server/platform/base/three-way.ts";
import { describeFilter } from "#server/audience/segments/describe.ts";
import { filterLimits } from "#server/audience/segments/filter.ts";
import { campaignsHeldBy, HeldCampaigns } from "../../_reviews/held-campaigns.tsx";
import { countConditions, draftOf, filterOf, isFinished, newCondition, newGroup } from "../draft.ts";
import { BuilderContext } from "./builder-context.ts";
import { Group } from "./group.tsx";
import { Matches } from "./matches.tsx";

function DeleteMenu({ segment }: { segment: Outputs["segments"]["get"] }): ReactNode {
  const confirm = useConfirm();
  const router = useRouter();
  const remove = useMutation(
    trpc.segments.delete.mutationOptions({
      meta: { refreshOnly: trpc.segments.list.pathKey() },
      onSuccess: () => router.push("/segments"),
    }),
  );

  async function ask(): Promise<void> {
    const confirmed = await confirm({
      title: `Delete “${segment.name}”?`,
      description: "The people in it stay. A draft campaign that uses it will need another audience.",
      action: "Delete segment",
      danger: true,
    });
    if (confirmed) remove.mutate({ key: segment.key, seen: segment });
  }

  return (
    <Menu>
      <MenuItem icon={Trash2} danger onSelect={() => void ask()}>
        Delete
      </MenuItem>
    </Menu>
  );
}

type Values = Pick<Outputs["segments"]["get"], "name" | "filter">;

/** As the builder would give it back, so that opening a segment changes nothing. */
const valuesOf = ({ name, filter }: Values): Values => ({ name, filter: filterOf(draftOf(filter)) });

const isOfFilter = (field: string): boolean => field.split(".")[0] === "filter";

/** Two people's changes clash in the whole filter, or in its list of conditions, such as `filter.all`. */
function filterAt(field: string, value: unknown): Values["filter"] {
  const [, match] = field.split(".");
  return (match ? { [match]: value ?? [] } : value) as Values["filter"];
}

export function SegmentEditor({ saved }: { saved?: Outputs["segments"]["get"] }): ReactNode {
  const canWrite = useCan("campaigns:write");
  const router = useRouter();
  const confirm = useConfirm();
  const catalogue = useQuery(trpc.segments.catalogue.queryOptions());
  const [name, setName] = useState(saved?.name ?? "");
  const [draft, setDraft] = useState(() =>
    saved ? draftOf(saved.filter) : newGroup("all", [newCondition()]),
  );
  const [showProblems, setShowProblems] = useState(false);
  const filter = filterOf(draft);
  const edits = JSON.stringify([name, filter]);
  const [savedEdits, setSavedEdits] = useState(edits);
  useUnsavedGuard(canWrite && edits !== savedEdits);
  const save = useSave(saved, valuesOf, {
    label: (field) => (isOfFilter(field) ? "Conditions" : undefined),
    describe: (field, value) =>
      isOfFilter(field) ? describeFilter(filterAt(field, value), catalogue.data) : undefined,
  });

  /** Other conditions would keep a scheduled campaign from starting, so that is asked first. */
  async function mayChangeConditions(): Promise<boolean> {
    if (!saved || isSameValue(valuesOf(saved).filter, filter)) return true;
    const names = await campaignsHeldBy({ segment: saved.key });
    const description = <HeldCampaigns names={names} />;
    return names.length === 0 || confirm({ title: "Change the conditions?", description, action: "Save" });
  }

  async function submit(): Promise<void> {
    setShowProblems(!isFinished(draft));
    if (!isFinished(draft) || !(await mayChangeConditions())) return;
    const key = saved?.key ?? (await askForFreeKey(slugOf(name, "segment"), api.segments.exists.query));
    const stored = valuesOf(
      await save({ name, filter }, (merged, seen) =>
        api.segments.put.mutate({ key, ...merged, createOnly: !saved, seen }),
      ),
    );
    if (stored.name !== name) setName(stored.name);
    const isAsBuilt = isSameValue(stored.filter, filter);
    if (!isAsBuilt) setDraft(draftOf(stored.filter));
    setSavedEdits(JSON.stringify([stored.name, isAsBuilt ? filter : stored.filter]));
    toast.success("Segment saved");
    if (!saved) router.replace(`/segments/${key}`);
  }

  const isFull = countConditions(draft) >= filterLimits.conditions;
  return (
    <Form onSubmit={submit}>
      <Page
        title={saved?.name ?? "New segment"}
        back={{ href: "/segments", label: "Segments" }}
        badge={saved && <CopyId value={saved.key} />}
        actions={
          canWrite && (
            <>
              {saved && <DeleteMenu segment={saved} />}
              <SubmitButton hotkey>Save</SubmitButton>
            </>
          )
        }
      >
        <div className="grid items-start gap-5 xl:grid-cols-[minmax(0,1fr)_18rem]">
          <fieldset disabled={!canWrite} className="flex min-w-0 flex-col gap-5">
            <Field name="name" label="Name" className="max-w-md">
              <Input
                value={name}
                placeholder="Active Pro customers"
                autoComplete="off"
                onChange={(event) => setName(event.target.value)}
              />
            </Field>
            <Card
              title="Conditions"
              description={
                catalogue.data && `Letter case is ignored. Days are counted in ${catalogue.data.timeZone}.`
              }
            >
              {showProblems && !isFinished(draft) && (
                <Notice tone="bad" role="alert">
                  Finish or remove the marked conditions, then save again.
                </Notice>
              )}
              <BuilderContext value={{ catalogue: catalogue.data, showProblems, isFull }}>
                <Group group={draft} depth={1} onChange={setDraft} />
              </BuilderContext>
            </Card>
          </fieldset>
          <Matches filter={filter} unfinished={!isFinished(draft)} />
        </div>
      </Page>
    </Form>
  );
}
