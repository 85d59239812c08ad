import { useEffect, useEffectEvent } from "react";
import type { Draft } from "../_editor/use-draft.ts";

/** Ctrl-Z, and Ctrl-Shift-Z or Ctrl-Y. Inside a field they stay the field's own. */
export function useUndoKeys({ undo, redo }: Draft): void {
  const onKeyDown = useEffectEvent((event: KeyboardEvent) => {
    const key = event.key?.toLowerCase();
    if (!(event.ctrlKey || event.metaKey) || (key !== "z" && key !== "y")) return;
    if (
      (event.target as Element).closest("input:not([type=radio]), textarea, [contenteditable], [role=dialog]")
    )
      return;
    event.preventDefault();
    (key === "y" || event.shiftKey ? redo : undo)?.();
  });
  useEffect(() => {
    const listening = new AbortController();
    document.addEventListener("keydown", (event) => onKeyDown(event), { signal: listening.signal });
    return () => listening.abort();
  }, []);
}
