"use client";

import { type ReactNode, useId } from "react";
import { Card } from "#app/_ui/card.tsx";
import { CodeBlock } from "#app/_ui/copy.tsx";
import { DurationInput } from "#app/_ui/duration-input.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Input, Switch } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { useSettled } from "#app/_ui/use-settled.ts";
import type { DigestRule } from "#server/content/definition/timing.ts";
import { describeDigest } from "#server/content/publishing/flow-words.ts";
import { useEditor } from "../_editor/context.ts";
import { isError } from "../_editor/problems.ts";
import { dataKeysOf, loopOverDigest, useVariables } from "../_editor/variables.ts";

function Rule({
  digest,
  onChange,
}: {
  digest: DigestRule;
  onChange: (digest: DigestRule) => void;
}): ReactNode {
  const { definition, problems } = useEditor();
  const keys = dataKeysOf(useVariables(useSettled(definition)));
  const listId = useId();
  const errorIn = (path: string): string | undefined => problems.find(({ field }) => field === path)?.message;
  const general = problems.find(({ field }) => field === "digest");
  return (
    <>
      <div className="grid gap-4 sm:grid-cols-2">
        <Field label="Gather for" hint="From the first send." error={errorIn("digest.windowSeconds")}>
          <DurationInput
            value={digest.windowSeconds}
            onChange={(windowSeconds) => onChange({ ...digest, windowSeconds })}
          />
        </Field>
        <Field
          label="A separate digest for each"
          optional
          hint="A value in data, such as projectId."
          error={errorIn("digest.key")}
        >
          <Input
            list={listId}
            className="font-mono text-xs"
            value={digest.key ?? ""}
            onChange={(event) => onChange({ ...digest, key: event.target.value || undefined })}
          />
        </Field>
        <datalist id={listId}>
          {keys.map((key) => (
            <option key={key}>{key}</option>
          ))}
        </datalist>
      </div>
      {digest.windowSeconds > 0 && <Notice tone="neutral">{describeDigest(digest)}</Notice>}
      {general && <Notice tone={isError(general) ? "bad" : "warn"}>{general.message}</Notice>}
      <div className="flex flex-col gap-1.5">
        <p className="text-muted">Count the sends and list them in the content like this:</p>
        <CodeBlock
          label="Liquid for a digest"
          code={`{{ digest.count }} new:\n${loopOverDigest(definition)}`}
        />
      </div>
    </>
  );
}

export function DigestCard(): ReactNode {
  const { definition, edit } = useEditor();
  const set = (digest: DigestRule | undefined): void => edit((current) => ({ ...current, digest }), "digest");
  return (
    <Card title="Digest" description="Ten comments in an hour become one message that lists them.">
      <Switch
        label="Gather sends into a digest"
        checked={definition.digest !== undefined}
        onChange={(event) => set(event.target.checked ? { windowSeconds: 3600 } : undefined)}
      />
      {definition.digest && <Rule digest={definition.digest} onChange={set} />}
    </Card>
  );
}
