import { BelfryError } from "#server/platform/base/errors.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import type { Channel } from "#server/channels/registry.ts";
import { build } from "../build/build.ts";
import type { Built, Rendering, Scope } from "../definition/version.ts";
import { checkDefinition, checkSyntax, usesIn } from "../build/checks.ts";
import { builtOf, compileContent, type CompiledContent } from "./compiled.ts";
import type { Brand, Definition } from "../definition/definition.ts";
import { exampleData } from "../build/example-data.ts";
import type { Step } from "../links/budget.ts";
import type { Use } from "../liquid/uses.ts";

export type PlainUse = Omit<Use, "token">;

export interface Job {
  version: CompiledContent;
  channel: Channel;
  locale: string;
  scope: Scope;
}

/** What the task `render` needs for one message, which then has all of its processor time. */
export function renderInput({ version, channel, locale, scope }: Job): [Built, Channel, string, Scope] {
  const built = builtOf(version);
  const sources = { [locale]: { [channel]: built.sources[locale]?.[channel] } };
  return [{ ...built, sources }, channel, locale, { ...scope, cpuLimitMs: undefined }];
}

let last: { json: string; content: CompiledContent } | undefined;

/** Slow messages tend to come many of a kind. */
function compiled(built: Built): CompiledContent {
  const json = JSON.stringify(built);
  if (last?.json !== json) last = { json, content: compileContent(built) };
  return last.content;
}

/** The work on a template whose time depends on what its author wrote. All that goes in and comes out is plain data. */
export const tasks = {
  check: (step: Step, definition: Definition) => step(() => checkDefinition(definition)),
  checkSyntax: (step: Step, definition: Definition) => step(() => checkSyntax(definition)),
  build: (step: Step, definition: Definition, brand: Brand, kind: CategoryKind) =>
    build(definition, brand, kind, step),
  uses: (step: Step, definition: Definition) =>
    step(() => usesIn(definition).map(({ token, ...use }): PlainUse => use)),
  exampleData: (step: Step, definition: Definition) =>
    step(() => exampleData(usesIn(definition), definition.sampleData)),
  render: (_step: Step, built: Built, channel: Channel, locale: string, scope: Scope): Rendering =>
    compiled(built).render(channel, locale, scope),
};

export type TaskName = keyof typeof tasks;
export type Input<Name extends TaskName> =
  Parameters<(typeof tasks)[Name]> extends [Step, ...infer Rest] ? Rest : never;
export type Output<Name extends TaskName> = Awaited<ReturnType<(typeof tasks)[Name]>>;

export async function runTask<Name extends TaskName>(
  name: Name,
  step: Step,
  input: Input<Name>,
): Promise<Output<Name>> {
  const task = tasks[name] as (step: Step, ...input: unknown[]) => unknown;
  return (await task(step, ...input)) as Output<Name>;
}

/** An error loses its class between processes, so a refusal travels as data. */
export type Outcome<Result> =
  { result: Result } | { refusal: Pick<BelfryError, "code" | "message" | "details"> } | { fault: unknown };

/** Runs a task in the process that is there for it, where it may take its time. */
export async function perform({ name, input }: { name: TaskName; input: never }): Promise<Outcome<unknown>> {
  try {
    return { result: await runTask(name, (work) => work(), input) };
  } catch (error) {
    if (!(error instanceof BelfryError)) return { fault: error };
    return { refusal: { code: error.code, message: error.message, details: error.details } };
  }
}
