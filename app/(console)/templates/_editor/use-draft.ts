import { useMemo, useRef, useState } from "react";
import { api, type Outputs, refresh } from "#app/_ui/api.ts";
import type { Label } from "#app/_ui/clashes.tsx";
import { saveMerging, useMerge } from "#app/_ui/use-save.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import { isSameValue, mergeChanges } from "#server/platform/base/three-way.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { type History, record, redo, startHistory, undo } from "./history.ts";

export type Template = Outputs["templates"]["get"];

/** A colleague's change. */
export interface News {
  by: string;
  /** It replaces words that were written here. Until the user has chosen, the editor keeps those. */
  choose?: () => Promise<void>;
}

export interface Draft {
  definition: Definition;
  dirty: boolean;
  /** The stored revision that the editor has taken in, and its definition. */
  revision: number;
  base: Definition;
  /** The definition without what has been written here since the template was last published. */
  origin: Definition;
  news: News | undefined;
  /** Give the `field` that is being typed in, so that undo takes back more than a letter. */
  edit: (change: (definition: Definition) => Definition, field?: string) => void;
  /** Undefined when there is no step to take. */
  undo?: () => void;
  redo?: () => void;
  /** Gives what is then stored. `reviewed` locales count as up to date from now on. */
  save: (reviewed?: string[]) => Promise<{ revision: number; definition: Definition }>;
  /** Shows what the server holds, as a step that can be undone. */
  load: (template: Template) => void;
}

interface State {
  saved: Template;
  origin: Definition;
  history: History<Definition>;
  /** Whose changes have come in since the last save. */
  joinedBy?: string;
}

const definitionOf = ({ draft, published }: Template): Definition => (draft ?? published) as Definition;

/** Brings the changes from `base` to `theirs` into every step, so that undo takes back none of a colleague's. */
function takeIn(state: State, saved: Template, base: Definition, theirs: Definition): State {
  const rebase = (mine: Definition): Definition => mergeChanges({ base, mine, theirs }).value;
  const { past, present, future, typing } = state.history;
  const history = { past: past.map(rebase), present: rebase(present), future: future.map(rebase), typing };
  // What is published stays among the versions, so nobody can lose it.
  const origin = saved.draft
    ? mergeChanges({ base, mine: theirs, theirs: state.origin }).value
    : definitionOf(saved);
  return { saved, origin, history };
}

/** The definition as it is being edited, with its undo history, and what was last saved of it. */
export function useDraft(template: Template, label: Label): Draft {
  const { email } = useViewer();
  const merge = useMerge(label);
  const [state, setState] = useState<State>(() => ({
    saved: template,
    // A draft that this user saved on an earlier visit is theirs to lose too.
    origin: (template.updatedBy === email ? template.published : null) ?? definitionOf(template),
    history: startHistory(definitionOf(template)),
  }));
  const [savesUnderWay, setSavesUnderWay] = useState(0);
  const lastSave = useRef<Promise<{ sent: Definition; stored: Template } | undefined>>(undefined);
  const { saved, origin, history, joinedBy } = state;
  const [base, definition] = [definitionOf(saved), history.present];

  // During a save, a newer revision may be that save's own.
  const isBehind = template.revision > saved.revision && savesUnderWay === 0;
  const sides = { base, mine: definition, theirs: definitionOf(template), origin };
  const isOvertaken = isBehind && mergeChanges(sides).clashes.length > 0;
  if (isBehind && !isOvertaken) {
    const by = isSameValue(base, sides.theirs) ? joinedBy : template.updatedBy;
    setState({ ...takeIn(state, template, base, sides.theirs), joinedBy: by });
  }
  const changed = useMemo(() => !isSameValue(definition, base), [definition, base]);
  const dirty = (changed || isOvertaken) && !template.readOnly;

  function step(change: (history: History<Definition>) => History<Definition>): void {
    setState((before) => ({ ...before, history: change(before.history) }));
  }

  function show(stored: Template, shown: Definition): void {
    setState(({ history: steps }) => ({
      saved: stored,
      origin: definitionOf(stored),
      history: isSameValue(steps.present, shown) ? steps : record(steps, shown),
    }));
  }

  async function choose(): Promise<void> {
    const merged = await merge(sides, template.updatedBy);
    if (merged) show(template, merged);
  }

  async function store(seen: Template, values: Definition, reviewed?: string[]): Promise<Template> {
    const stored = await saveMerging(merge, {
      seen,
      values,
      origin,
      valuesOf: definitionOf,
      changedBy: ({ updatedBy }) => updatedBy,
      send: (merged, known) =>
        api.templates.saveDraft.mutate({
          key: seen.key,
          definition: merged,
          revision: known?.revision,
          reviewed,
        }),
    });
    const isMerged = stored.revision > seen.revision + 1;
    // The server may tidy what it is sent, which must not move the text under the cursor.
    const kept = isMerged ? definitionOf(stored) : values;
    const asKept = stored.draft ? { ...stored, draft: kept } : { ...stored, published: kept };
    setState((before) => takeIn(before, asKept, values, kept));
    refresh();
    return asKept;
  }

  /** One at a time: a second save would otherwise take the first for someone else's. */
  async function save(reviewed?: string[]): ReturnType<Draft["save"]> {
    setSavesUnderWay((count) => count + 1);
    const saving = Promise.resolve(lastSave.current).then(async (last) => {
      if (last && last.stored.revision > saved.revision) {
        const { value } = mergeChanges({
          base: last.sent,
          mine: definition,
          theirs: definitionOf(last.stored),
        });
        return { sent: definition, stored: await store(last.stored, value, reviewed) };
      }
      return {
        sent: definition,
        stored: dirty || reviewed ? await store(saved, definition, reviewed) : saved,
      };
    });
    lastSave.current = saving.catch(() => undefined);
    const { stored } = await saving.finally(() => setSavesUnderWay((count) => count - 1));
    return { revision: stored.revision, definition: definitionOf(stored) };
  }

  return {
    definition,
    dirty,
    revision: saved.revision,
    base,
    origin,
    news: isOvertaken ? { by: template.updatedBy, choose } : joinedBy ? { by: joinedBy } : undefined,
    edit(change, field) {
      const typing = field === undefined ? undefined : { field, at: Date.now() };
      step((before) => record(before, change(before.present), typing));
    },
    undo: history.past.length > 0 ? () => step(undo) : undefined,
    redo: history.future.length > 0 ? () => step(redo) : undefined,
    save,
    load: (stored) => show(stored, definitionOf(stored)),
  };
}
