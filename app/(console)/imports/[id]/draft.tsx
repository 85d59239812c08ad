"use client";

import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, failureOf, queryClient, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card, Section } from "#app/_ui/card.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Input, Select } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { askForFreeKey, slugOf } from "#app/_ui/slug.ts";
import { useSettled } from "#app/_ui/use-settled.ts";
import { useLists } from "../../_audience/use-lists.ts";
import { importPath, uploadPath } from "../paths.ts";
import { ColumnsTable } from "./columns-table.tsx";
import { proposeListName } from "./list-name.ts";
import { Answered, type Given, isAnswered, Questions, questionsOf } from "./questions.tsx";
import { ReadingFields } from "./reading-fields.tsx";
import { Sample } from "./sample.tsx";
import { SeriesCard } from "./series-card.tsx";
import type { Job, Preview } from "./types.ts";
import { useChoices } from "./use-choices.ts";
import type { Series } from "./use-job.ts";
import { YesNoColumns } from "./yes-no-columns.tsx";

/** No list's key can be this. */
const newList = "+";

const statusOptions = [
  { value: "subscribed", label: "Subscribed, unless their row says not" },
  { value: "unsubscribed", label: "Unsubscribed from all marketing" },
  { value: "bounced", label: "Bounced" },
  { value: "suppressed", label: "Addresses to suppress" },
];

export function Draft({ job, series }: { job: Job; series: Series }): ReactNode {
  const { id } = job;
  const router = useRouter();
  const lists = useLists();
  const { choices, answers, choose, answer, undo } = useChoices();
  const [chosenList, setList] = useState<string>();
  const [listName, setListName] = useState(job.listName ?? proposeListName(job.fileName));
  const [busy, setBusy] = useState(false);

  const status = choices.status ?? job.status ?? "subscribed";
  const hasList = status !== "suppressed";
  // People who left or bounced need no list of their own.
  const proposedList = status === "subscribed" ? (job.usualList ?? newList) : "";
  const list = chosenList ?? (job.listName ? newList : (job.list ?? proposedList));
  const isNew = hasList && list === newList;
  const settledName = useSettled(listName.trim());
  const destination = { list: (hasList && !isNew && list) || null, listName: (isNew && settledName) || null };
  const preview = useQuery(
    trpc.imports.preview.queryOptions(
      { id, ...choices, ...destination },
      { placeholderData: keepPreviousData, staleTime: Infinity, gcTime: 0 },
    ),
  );

  function giveAnswer(given: Given): void {
    if (given.options.list) setList(given.options.list);
    else answer(given);
  }

  async function start(): Promise<void> {
    const made = isNew && {
      list: await askForFreeKey(slugOf(listName, "list"), api.recipients.lists.exists.query),
      listName,
    };
    const started = await api.imports.start.mutate({ id, ...choices, ...(made || destination) });
    queryClient.setQueryData(trpc.imports.get.queryKey({ id }), started);
    setBusy(false);
  }

  async function discard(whenLast: string): Promise<void> {
    await api.imports.cancel.mutate({ id });
    const others = series.ids.filter((other) => other !== id);
    router.replace(series.next ? importPath(series.next.id, others) : whenLast);
  }

  function run(step: () => Promise<void>): void {
    setBusy(true);
    step().catch((error: unknown) => {
      toast.error(failureOf(error).message);
      setBusy(false);
    });
  }

  const failure = failureOf(preview.error);
  const unreadable = failure.code === "invalid" || failure.code === "too_large";
  // The import itself reads further than the preview, and may have stopped with a question about later rows.
  const late = job.questions.filter((question) => !isAnswered(question, choices, preview.data));
  const questions = preview.data ? [...questionsOf(preview.data), ...late] : [];
  const ready = preview.data && questions.length === 0 && !(isNew && !listName.trim());
  const content = (shown: Preview): ReactNode => (
    <>
      <Card>
        <div className="grid gap-4 sm:grid-cols-2 xl:grid-cols-3">
          <Field label="These people are">
            <Select
              value={status}
              options={statusOptions}
              onChange={({ target }) => choose({ status: target.value as Preview["status"] })}
            />
          </Field>
          {hasList && (
            <Field label="List">
              <Select
                value={list}
                options={lists.map(({ key, name }) => ({ value: key, label: name }))}
                onChange={({ target }) => setList(target.value)}
              >
                <option value={newList}>A new list</option>
                <option value="">No list</option>
              </Select>
            </Field>
          )}
          {isNew && (
            <Field label="Name of the new list">
              <Input value={listName} maxLength={200} onChange={({ target }) => setListName(target.value)} />
            </Field>
          )}
          <ReadingFields preview={shown} choices={choices} onChange={choose} />
        </div>
      </Card>
      <Questions questions={questions} busy={preview.isPlaceholderData} onAnswer={giveAnswer} />
      <Answered answers={answers} onUndo={undo} />
      {questions.length === 0 && <Sample preview={shown} />}
      <YesNoColumns columns={shown.columns} onChange={(choice) => choose({ columns: [choice] })} />
      <Section
        title="Columns"
        description="Templates and segments can use whatever you keep as an attribute."
      >
        <ColumnsTable
          columns={shown.columns}
          choices={choices.columns ?? []}
          onChange={(choice) => choose({ columns: [choice] })}
        />
      </Section>
    </>
  );

  return (
    <Page
      title={job.fileName ?? "Unnamed file"}
      back={{ href: "/imports", label: "Imports" }}
      description="Check how the file is read. Nothing has changed yet."
      actions={
        <>
          <Button disabled={busy} onClick={() => run(() => discard("/imports"))}>
            Discard
          </Button>
          <Button variant="primary" disabled={!ready} loading={busy} onClick={() => run(start)}>
            Start import
          </Button>
        </>
      }
    >
      <SeriesCard series={series} currentId={id} />
      {unreadable ? (
        <Notice
          tone="bad"
          role="alert"
          title="This file cannot be read"
          action={
            <Button disabled={busy} onClick={() => run(() => discard(uploadPath(job.status, job.list)))}>
              {series.next ? "Skip this file" : "Choose another file"}
            </Button>
          }
        >
          {failure.message}
        </Notice>
      ) : (
        <Loaded query={preview}>{content}</Loaded>
      )}
    </Page>
  );
}
