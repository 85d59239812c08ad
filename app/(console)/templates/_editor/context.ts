import { createContext, use, useEffect, useEffectEvent } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Problem } from "#server/content/definition/definition.ts";
import type { Draft, Template } from "./use-draft.ts";

export const views = ["content", "languages", "timing", "settings", "versions", "code"] as const;

/** What is on screen. It is kept in the address. */
export interface Place {
  view: (typeof views)[number];
  channel: Channel;
  locale: string;
}

export type Coverage = Outputs["templates"]["coverage"];

export interface Editor extends Draft, Place {
  template: Template;
  readOnly: boolean;
  defaultLocale: string;
  /** Of the saved draft. */
  coverage: Coverage | undefined;
  problems: Problem[];
  goTo: (place: Partial<Place>) => void;
  /** The problem whose field should take the cursor as soon as it is on screen. */
  sought: Problem | undefined;
  seek: (problem: Problem | undefined) => void;
}

export const EditorContext = createContext<Editor | undefined>(undefined);

export function useEditor(): Editor {
  return use(EditorContext) as Editor;
}

/** A field's problems. `focus` is called when someone asks to be taken to one of them. */
export function useProblems(field: string, focus: (problem: Problem) => void): Problem[] {
  const { problems, sought, seek } = useEditor();
  const arrive = useEffectEvent((problem: Problem) => {
    focus(problem);
    seek(undefined);
  });
  useEffect(() => {
    if (sought?.field !== field) return undefined;
    // A dialog that has just closed gives focus back to its button first.
    const timer = setTimeout(() => arrive(sought), 30);
    return () => clearTimeout(timer);
  }, [sought, field]);
  return problems.filter((problem) => problem.field === field);
}
