"use client";

import { useMutation } from "@tanstack/react-query";
import { Archive, Copy, ListTree, Send, Undo2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, failureOf } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { HotkeyHint } from "#app/_ui/hotkey-hint.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { useHotkey } from "#app/_ui/use-hotkey.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { TestSend } from "../_preview/test-send.tsx";

import { TemplateDetails } from "../new-template.tsx";
import { useEditor } from "../_editor/context.ts";
import { problemsOf, summarise } from "../_editor/problems.ts";
import { Publish } from "./publish.tsx";
import { useRisky } from "../_editor/use-risky.ts";

function SaveButton(): ReactNode {
  const { save, dirty, revision } = useEditor();
  const saving = useMutation({
    mutationFn: () => save(),
    onError(error) {
      const [problem] = problemsOf(error);
      const description = problem ? summarise(problem) : failureOf(error).message;
      toast.error("The draft was not saved", { description });
    },
  });
  useHotkey("mod+s", () => saving.mutate());
  return (
    <>
      <span role="status" className="mr-1 text-muted max-sm:order-last">
        {dirty ? "Unsaved changes" : saving.data?.revision === revision && "Saved"}
      </span>
      <Button disabled={!dirty} loading={saving.isPending} onClick={() => saving.mutate()}>
        Save draft <HotkeyHint letter="S" />
      </Button>
    </>
  );
}

function MoreActions({ onDuplicate }: { onDuplicate: () => void }): ReactNode {
  const { template, readOnly, dirty, revision, load } = useEditor();
  const { key, version, hasDraft, archivedAt, updatedBy } = template;
  const confirm = useConfirm();
  const risky = useRisky();

  const discard = useMutation({
    async mutationFn() {
      const lost = hasDraft
        ? `The draft, which ${updatedBy} saved last, is deleted for everyone.`
        : "Your changes are dropped.";
      const description = `The editor goes back to version ${version}, which is live. ${lost}`;
      if (
        !(await confirm({ title: "Discard the draft?", description, action: "Discard draft", danger: true }))
      )
        return;
      // Without a draft to be seen, any that is stored is a colleague's.
      load(hasDraft ? await api.templates.discardDraft.mutate({ key, seen: { revision } }) : template);
    },
  });
  const archive = useMutation({
    async mutationFn() {
      const description = "New sends and campaigns cannot use it. Its history stays, and you can restore it.";
      if (!(await confirm({ title: "Archive this template?", description, action: "Archive", danger: true })))
        return;
      await risky("Archive", (confirmed) =>
        api.templates.archive.mutate({ key, confirm: confirmed, seen: { revision: template.revision } }),
      );
    },
  });

  return (
    <Menu>
      <MenuItem icon={ListTree} href={`/deliveries?template=${key}`}>
        See its deliveries
      </MenuItem>
      {useCan("templates:write") && (
        <MenuItem icon={Copy} onSelect={onDuplicate}>
          Duplicate
        </MenuItem>
      )}
      {!readOnly && version !== null && (hasDraft || dirty) && (
        <MenuItem icon={Undo2} danger onSelect={() => discard.mutate()}>
          Discard the draft
        </MenuItem>
      )}
      {!readOnly && !archivedAt && (
        <MenuItem icon={Archive} danger onSelect={() => archive.mutate()}>
          Archive
        </MenuItem>
      )}
    </Menu>
  );
}

export function Actions(): ReactNode {
  const { template, definition, defaultLocale, readOnly, dirty } = useEditor();
  const [open, setOpen] = useState<"test" | "publish" | "duplicate">();
  const close = (): void => setOpen(undefined);
  const name = definition.name || template.key;

  return (
    <>
      {!readOnly && (
        <>
          <SaveButton />
          <Button icon={Send} onClick={() => setOpen("test")}>
            Test
          </Button>
          <Button
            variant="primary"
            disabled={(!dirty && !template.hasDraft) || template.archivedAt !== null}
            onClick={() => setOpen("publish")}
          >
            Publish
          </Button>
        </>
      )}
      <MoreActions onDuplicate={() => setOpen("duplicate")} />
      <Dialog
        title="Send a test"
        description="What is in the editor now, through your real providers."
        open={open === "test"}
        onOpenChange={close}
      >
        <TestSend />
      </Dialog>
      <Dialog title={`Publish “${name}”`} size="lg" open={open === "publish"} onOpenChange={close}>
        <Publish onClose={close} />
      </Dialog>
      <Dialog title={`Duplicate “${name}”`} open={open === "duplicate"} onOpenChange={close}>
        <TemplateDetails source={{ ...definition, name: `${name} copy` }} defaultLocale={defaultLocale} />
      </Dialog>
    </>
  );
}
