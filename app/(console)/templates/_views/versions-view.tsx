"use client";

import { useMutation } from "@tanstack/react-query";
import { History } from "lucide-react";
import { parseAsInteger, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, type Outputs, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Select } from "#app/_ui/inputs.tsx";
import { MoreButton } from "#app/_ui/more-button.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { campaignsHeldBy, HeldCampaigns } from "../../_reviews/held-campaigns.tsx";
import { useEditor } from "../_editor/context.ts";
import { useRisky } from "../_editor/use-risky.ts";
import { Changes } from "./changes.tsx";

type Version = Outputs["templates"]["versions"]["data"][number];

function causeOf({ cause, restoredNumber }: Version): string {
  return {
    edit: "Published",
    code: "Pushed from code",
    rollback: `Rolled back to version ${restoredNumber}`,
    brand: "Brand changed",
    category: "Category changed",
  }[cause];
}

function RollBack({ number, onDone }: { number: number; onDone: () => void }): ReactNode {
  const { template, dirty, save, load } = useEditor();
  const confirm = useConfirm();
  const risky = useRisky();
  const rollBack = useMutation({
    async mutationFn() {
      const draftNote = dirty || template.hasDraft ? " Your draft stays in the editor." : "";
      const description = (
        <div className="flex flex-col gap-3">
          <p>
            It is published again as a new version, with today’s brand, and new sends use it at once.
            {draftNote}
          </p>
          <HeldCampaigns names={await campaignsHeldBy({ template: template.key })} />
        </div>
      );
      if (!(await confirm({ title: `Roll back to version ${number}?`, description, action: "Roll back" })))
        return;
      const { revision } = await save();
      const result = await risky("Roll back", (confirmed) =>
        api.templates.rollBack.mutate({ key: template.key, number, confirm: confirmed, seen: { revision } }),
      );
      if (!result) return;
      load(result);
      toast.success(`What version ${number} said is live again`);
      onDone();
    },
  });
  return (
    <Button icon={History} loading={rollBack.isPending} onClick={() => rollBack.mutate()}>
      Roll back to this
    </Button>
  );
}

interface DetailProps {
  /** Left out, the draft. */
  version: Version | undefined;
  versions: Version[];
  onRolledBack: () => void;
}

function Detail({ version, versions, onRolledBack }: DetailProps): ReactNode {
  const { template, readOnly, dirty } = useEditor();
  const [from, setFrom] = useState(version ? version.number - 1 : (template.version ?? 0));
  const others = [...new Set([...versions.map(({ number }) => number), from])].filter(
    (number) => number !== version?.number,
  );
  const options = others.map((number) => ({
    value: String(number),
    label: `Compared with ${number === 0 ? "nothing" : `version ${number}`}`,
  }));
  return (
    <Card
      title={version ? `Version ${version.number}` : "Draft"}
      description={
        version
          ? version.sameAsPublished &&
            !version.isPublished &&
            "Its content is live, so there is nothing to roll back. The brand and categories are changed in Settings."
          : dirty && "As it was last saved."
      }
      actions={
        <>
          <Select
            aria-label="Compare with"
            options={options}
            value={from}
            onChange={(event) => setFrom(Number(event.target.value))}
          />
          {version && !version.sameAsPublished && !readOnly && (
            <RollBack number={version.number} onDone={onRolledBack} />
          )}
        </>
      }
    >
      <Changes from={from} to={version?.number ?? "draft"} />
    </Card>
  );
}

function Entry({
  current,
  onClick,
  children,
}: {
  current: boolean;
  onClick: () => void;
  children: ReactNode;
}): ReactNode {
  return (
    <button
      type="button"
      aria-current={current}
      onClick={onClick}
      className="block w-full rounded-lg px-3 py-2 text-left wrap-anywhere hover:bg-subtle aria-current:bg-hover"
    >
      {children}
    </button>
  );
}

export function VersionsView(): ReactNode {
  const { template } = useEditor();
  const query = usePaged(trpc.templates.versions, { key: template.key });
  const [number, setNumber] = useQueryState("version", parseAsInteger);
  if (template.version === null) {
    return (
      <EmptyState icon={History} manual="templates#drafts-and-versions" title="Nothing is published yet">
        Each time you publish, a version is kept here, to compare and to roll back to.
      </EmptyState>
    );
  }
  return (
    <Loaded query={{ ...query, data: query.rows }}>
      {(versions) => {
        const chosen =
          versions.find((version) => version.number === number) ??
          (template.hasDraft ? undefined : versions[0]);
        return (
          <div className="grid items-start gap-5 md:grid-cols-[17rem_minmax(0,1fr)]">
            <div
              role="group"
              aria-label="Versions"
              className="flex flex-col gap-0.5 overflow-y-auto max-md:max-h-60"
            >
              {template.hasDraft && (
                <Entry current={!chosen} onClick={() => void setNumber(null)}>
                  <span className="font-medium">Draft</span>
                  <span className="block text-xs text-muted">Last saved by {template.updatedBy}</span>
                </Entry>
              )}
              {versions.map((version) => (
                <Entry
                  key={version.number}
                  current={version === chosen}
                  onClick={() => void setNumber(version.number)}
                >
                  <span className="flex items-center gap-2 font-medium">
                    Version {version.number}{" "}
                    {version.isPublished && (
                      <Badge tone="good" dot>
                        Live
                      </Badge>
                    )}
                  </span>
                  <span className="block text-xs text-muted">
                    {causeOf(version)} <RelativeTime at={version.createdAt} /> by {version.createdBy}
                  </span>
                </Entry>
              ))}
              <MoreButton variant="ghost" query={query}>
                Show older
              </MoreButton>
            </div>
            <Detail
              key={chosen?.number ?? `draft of ${template.version}`}
              version={chosen}
              versions={versions}
              onRolledBack={() => void setNumber(null)}
            />
          </div>
        );
      }}
    </Loaded>
  );
}
