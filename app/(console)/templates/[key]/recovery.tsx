"use client";

import { type ReactNode, useEffect, useState } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useMerge } from "#app/_ui/use-save.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import type { Sides } from "#server/platform/base/three-way.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { useEditor } from "../_editor/context.ts";
import { describeField } from "../_editor/problems.ts";

type Unsaved = Omit<Sides<Definition>, "theirs">;

/** A browser may refuse its storage, or have no room. */
const inMemory = new Map<string, Unsaved | undefined>();

function keep(name: string, unsaved: Unsaved | undefined): void {
  inMemory.set(name, unsaved);
  try {
    sessionStorage.removeItem(name);
    if (unsaved) sessionStorage.setItem(name, JSON.stringify(unsaved));
  } catch {
    // It then lasts until the page is loaded again.
  }
}

function recall(name: string): Unsaved | undefined {
  try {
    return (
      inMemory.get(name) ??
      (JSON.parse(sessionStorage.getItem(name) ?? "null") as Unsaved | null) ??
      undefined
    );
  } catch {
    return undefined;
  }
}

/** Keeps, for as long as the tab is open, what leaving, a reload or a new sign-in would lose. */
export function Recovery(): ReactNode {
  const { template, definition, dirty, base, origin, edit } = useEditor();
  const name = `belfry.unsaved ${useViewer().email} ${template.key}`;
  const merge = useMerge(describeField);
  const [left, setLeft] = useState(() => recall(name));
  useEffect(
    () => keep(name, dirty ? { base, mine: definition, origin } : left),
    [name, dirty, base, definition, origin, left],
  );
  if (!left) return null;

  /** Only the changes come back, so whatever has been saved since stays. */
  async function restore(unsaved: Unsaved): Promise<void> {
    const merged = await merge({ ...unsaved, theirs: definition }, template.updatedBy);
    if (!merged) return;
    edit(() => merged);
    setLeft(undefined);
  }

  return (
    <Notice
      action={
        <div className="flex gap-2">
          <Button size="sm" onClick={() => void restore(left)}>
            Restore them
          </Button>
          <Button size="sm" variant="ghost" onClick={() => setLeft(undefined)}>
            Dismiss
          </Button>
        </div>
      }
    >
      You left this template with changes that were not saved.
    </Notice>
  );
}
