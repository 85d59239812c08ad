"use client";

import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, failureOf, type Outputs } from "#app/_ui/api.ts";
import { DialogActions } from "#app/_ui/dialog.tsx";
import { Form, SubmitButton } from "#app/_ui/form.tsx";
import { plural } from "#app/_ui/format.ts";
import { Checkbox } from "#app/_ui/inputs.tsx";
import { Notice, Sentences } from "#app/_ui/notice.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { overtakenBy } from "#app/_ui/use-save.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { campaignsHeldBy, HeldCampaigns } from "../../_reviews/held-campaigns.tsx";
import { Changes } from "../_views/changes.tsx";
import { useEditor } from "../_editor/context.ts";
import { feltGapsOf } from "../_editor/coverage.ts";
import { ProblemList } from "../_editor/problem-list.tsx";
import { isError, problemsOf } from "../_editor/problems.ts";

type Verdict = Outputs["templates"]["check"] & { revision?: number; heldCampaigns: string[] };

const maxGapsShown = 4;

function Review({ verdict, onClose }: { verdict: Verdict; onClose: () => void }): ReactNode {
  const editor = useEditor();
  const { key, version } = editor.template;
  const { problems, risks, revision, heldCampaigns } = verdict;
  const isDeveloper = useCan("templates:develop");
  const [confirm, setConfirm] = useState(false);
  const errors = problems.filter(isError).length;
  const gaps = feltGapsOf(editor);

  async function publish(): Promise<void> {
    try {
      const published = await api.templates.publish.mutate({ key, revision, confirm });
      toast.success(`Version ${published.version} is live`);
    } catch (error) {
      // This verdict is on an older draft, and the editor shows what has come since.
      if (!overtakenBy(error)) throw error;
      toast.error("Nothing was published", { description: failureOf(error).message });
    }
    onClose();
  }

  if (errors > 0) {
    return (
      <>
        <Notice tone="bad" title={`${plural(errors, "problem")} to fix first`}>
          Nothing has been published. Choose a problem to go to it.
        </Notice>
        <ProblemList problems={problems} onLeave={onClose} />
        <DialogActions cancel="Back to the editor" />
      </>
    );
  }
  return (
    <Form onSubmit={publish}>
      <p className="text-muted">
        New sends use it at once. A campaign that has started keeps the version it began with.
      </p>
      {risks.length > 0 && (
        <Notice tone="bad" title="Your application sends this template, and this change could break it">
          <Sentences items={risks} />
          <div className="mt-2">
            {isDeveloper ? (
              <Checkbox
                label="The application is ready for this"
                checked={confirm}
                onChange={(event) => setConfirm(event.target.checked)}
              />
            ) : (
              "Your draft is saved. Ask a developer to open this page and publish it."
            )}
          </div>
        </Notice>
      )}
      <HeldCampaigns names={heldCampaigns} />
      {problems.length > 0 && <ProblemList problems={problems} onLeave={onClose} />}
      {gaps.length > 0 && (
        <Notice tone="warn" title="Not every language is ready">
          <Sentences items={gaps.slice(0, maxGapsShown).map(({ sentence }) => sentence)} />
          {gaps.length > maxGapsShown && `The Languages tab has ${gaps.length - maxGapsShown} more.`}
        </Notice>
      )}
      {version !== null && <Changes from={version} to="draft" className="max-h-72 overflow-y-auto" />}
      <DialogActions>
        <SubmitButton disabled={risks.length > 0 && !confirm}>
          Publish version {(version ?? 0) + 1}
        </SubmitButton>
      </DialogActions>
    </Form>
  );
}

/** Saves the draft, then shows what publishing it would do. */
export function Publish({ onClose }: { onClose: () => void }): ReactNode {
  const { template, save } = useEditor();
  const verdict = useQuery({
    queryKey: ["verdict", template.key],
    staleTime: "static",
    gcTime: 0,
    // Another try would ask again whose changes to keep.
    retry: false,
    async queryFn(): Promise<Verdict> {
      try {
        const { revision, definition } = await save();
        const [checked, heldCampaigns] = await Promise.all([
          api.templates.check.mutate({ key: template.key, definition }),
          campaignsHeldBy({ template: template.key }),
        ]);
        return { ...checked, revision, heldCampaigns };
      } catch (error) {
        // Asked whose changes to keep, the user chose to go back to editing.
        if (error instanceof Error && overtakenBy(error.cause)) onClose();
        const problems = problemsOf(error);
        if (problems.length === 0) throw error;
        return { problems, risks: [], heldCampaigns: [] };
      }
    },
  });
  return <Loaded query={verdict}>{(data) => <Review verdict={data} onClose={onClose} />}</Loaded>;
}
