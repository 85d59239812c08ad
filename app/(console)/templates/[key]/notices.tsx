"use client";

import { useMutation } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Code } from "#app/_ui/copy.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useEditor } from "../_editor/context.ts";
import { Recovery } from "./recovery.tsx";

function Colleague(): ReactNode {
  const { news } = useEditor();
  if (!news) return null;
  const { by, choose } = news;
  if (!choose)
    return (
      <Notice role="status">
        {by} changed this template while you had it open. The editor shows their changes.
      </Notice>
    );
  return (
    <Notice
      tone="warn"
      role="alert"
      title={`${by} made a change that clashes with yours`}
      action={
        <Button size="sm" onClick={() => void choose()}>
          Compare and choose
        </Button>
      }
    >
      Your text is still here, but it is not saved.
    </Notice>
  );
}

export function Notices(): ReactNode {
  const { key, readOnly, fromCode, archivedAt } = useEditor().template;
  const restore = useMutation(trpc.templates.restore.mutationOptions());
  const unlock = useMutation(trpc.templates.unlock.mutationOptions());
  return (
    <>
      <Recovery />
      <Colleague />
      {readOnly && (
        <Notice tone="neutral" title="You can read and preview this template, but not change it">
          {readOnly}
        </Notice>
      )}
      {fromCode && !readOnly && (
        <Notice
          title="This template is kept in code"
          action={
            <Button size="sm" loading={unlock.isPending} onClick={() => unlock.mutate({ key })}>
              Let marketers edit it
            </Button>
          }
        >
          After a change here, run <Code>belfry templates pull</Code>, or the next push will be refused.
        </Notice>
      )}
      {archivedAt && (
        <Notice
          tone="warn"
          action={
            !readOnly && (
              <Button size="sm" loading={restore.isPending} onClick={() => restore.mutate({ key })}>
                Restore
              </Button>
            )
          }
        >
          This template is archived, so it cannot be published, and new sends of it are refused.
        </Notice>
      )}
    </>
  );
}
