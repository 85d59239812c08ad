"use client";

import { isTRPCClientError } from "@trpc/client";
import { useState } from "react";
import { toast } from "sonner";
import { type Clash, mergeChanges, type MergeRules, type Sides } from "#server/platform/base/three-way.ts";
import type { AppRouter } from "#server/api/routes.ts";
import { failureOf, refresh } from "./api.ts";
import { Clashes, type Wording } from "./clashes.tsx";
import { useConfirm } from "./confirm.tsx";

/** What is stored now, if a call was refused because someone else had changed it. */
export function overtakenBy(error: unknown): object | undefined {
  return isTRPCClientError<AppRouter>(error) ? error.data?.current : undefined;
}

/** Gives both people's changes together, or undefined if the user would rather not choose between them. */
type Merge = <Values>(sides: Sides<Values>, who?: string) => Promise<Values | undefined>;

export function useMerge(label?: Wording["label"], describe?: Wording["describe"]): Merge {
  const confirm = useConfirm();

  async function ask(clashes: Clash[], who: string): Promise<string[] | undefined> {
    const yielded = new Set<string>();
    const choose = (field: string, yields: boolean): unknown =>
      yields ? yielded.add(field) : yielded.delete(field);
    const confirmed = await confirm({
      title: `${who} changed this too`,
      description: <Clashes clashes={clashes} label={label} describe={describe} onChoose={choose} />,
      action: "Keep what is chosen",
      cancel: "Back to editing",
    });
    return confirmed ? [...yielded] : undefined;
  }

  return async (sides, who = "Someone else") => {
    const { value, clashes } = mergeChanges(sides);
    if (clashes.length === 0) return value;
    const yielded = await ask(clashes, who);
    return yielded && mergeChanges(sides, yielded).value;
  };
}

interface Saving<Stored, Values> extends MergeRules {
  /** What the form was filled from. Undefined for something new. */
  seen: Stored | undefined;
  values: Values;
  valuesOf: (stored: Stored) => Values;
  /** Calls the operation, with `seen` beside its input. */
  send: (values: Values, seen: Stored | undefined) => Promise<Stored>;
  origin?: Values;
  changedBy?: (stored: Stored) => string;
}

/** An application may change a recipient many times a second. */
const mostTries = 8;

/** Saves. While the server answers that someone else got there first, merges with their work and tries again. */
export async function saveMerging<Stored extends object, Values>(
  merge: Merge,
  saving: Saving<Stored, Values>,
  tries = 1,
): Promise<Stored> {
  const { seen, values, valuesOf, send, origin, changedBy, whole, sets } = saving;
  try {
    const saved = await send(values, seen);
    if (tries > 1)
      toast.info("Someone else saved while you were editing. Your changes were added to theirs.");
    return saved;
  } catch (error) {
    const current = overtakenBy(error);
    // It may have been started or archived meanwhile, which the page must then say.
    if (!current && failureOf(error).code === "conflict") refresh();
    if (!current || !seen || tries === mostTries) throw error;
    const stored = { ...seen, ...current };
    const sides = { base: valuesOf(seen), mine: values, theirs: valuesOf(stored), origin, whole, sets };
    const merged = await merge(sides, changedBy?.(stored));
    if (merged === undefined)
      throw new Error("Nothing was saved, as someone else changed this too. Your changes are still here.", {
        cause: error,
      });
    return saveMerging(merge, { ...saving, seen: stored, values: merged, origin: undefined }, tries + 1);
  }
}

interface Options extends Wording, MergeRules {
  /** True while the form shows whatever is stored, since nothing has been typed in it. */
  follows?: boolean;
}

/**
 * How every form saves something that exists. `stored` is remembered as the form opens, and after each save.
 * A form that stays open must then show what the save answers, which may hold a colleague's changes.
 */
export function useSave<Stored extends object, Values>(
  stored: NoInfer<Stored> | undefined,
  valuesOf: (stored: Stored) => Values,
  { label, describe, follows = false, ...rules }: Options = {},
): (values: Values, send: Saving<Stored, Values>["send"]) => Promise<Stored> {
  const merge = useMerge(label, describe);
  const [seen, setSeen] = useState(stored);
  if (follows && seen !== stored) setSeen(stored);

  return async (values, send) => {
    const saved = await saveMerging(merge, { seen, values, valuesOf, send, ...rules });
    setSeen(saved);
    return saved;
  };
}
