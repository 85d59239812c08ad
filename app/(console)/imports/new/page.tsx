"use client";

import { FileUp } from "lucide-react";
import { useRouter } from "next/navigation";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import { type ReactNode, useState } from "react";
import { api, failureOf } from "#app/_ui/api.ts";
import { Card } from "#app/_ui/card.tsx";
import { useUrlFilters } from "#app/_ui/filters.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { ProgressBar } from "#app/_ui/progress.tsx";
import { fileStatuses, limits } from "#server/audience/imports/files/vocabulary.ts";
import { importPath } from "../paths.ts";
import { unpack } from "./archive.ts";

/** Returns the draft's id. `fetch` cannot report an upload's progress. */
function uploadDraft(
  file: File,
  query: Record<string, string>,
  onProgress: (sent: number) => void,
): Promise<string> {
  const parameters = new URLSearchParams({ ...query, draft: "true", fileName: file.name });
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", `/api/v1/imports?${parameters.toString()}`);
    request.setRequestHeader("Content-Type", "application/octet-stream");
    request.responseType = "json";
    request.upload.addEventListener("progress", ({ loaded }) => onProgress(loaded));
    request.addEventListener("loadend", () => {
      const answer = request.response as { id?: string; error?: { message: string } } | null;
      if (answer?.id) resolve(answer.id);
      else reject(new Error(answer?.error?.message ?? "The upload was cut short. Try again."));
    });
    request.send(file);
  });
}

const promises = {
  "Nobody comes back by accident": "An import never lifts an opt-out, a suppression or an unsubscribe.",
  "Nothing is blanked": "An empty cell leaves what Belfry already knows as it is.",
  "Bring those who left, too":
    "Unsubscribed and bounced people arrive as such, from a status column or their own file.",
};

export default function NewImportPage(): ReactNode {
  const router = useRouter();
  const { values } = useUrlFilters({ list: parseAsString, status: parseAsStringLiteral(fileStatuses) });
  const [sending, setSending] = useState<{ file: File; sent: number }>();
  const [problem, setProblem] = useState<string>();
  const blocking = values.status === "suppressed";

  async function send(chosen: File): Promise<void> {
    setProblem(undefined);
    const ids: string[] = [];
    try {
      if (chosen.size === 0) throw new Error("This file is empty.");
      if (chosen.size > limits.fileMegabytes * 2 ** 20) {
        throw new Error(`A file may be up to ${limits.fileMegabytes} MB. Split it in parts.`);
      }
      setSending({ file: chosen, sent: 0 });
      const files = /\.zip$/i.test(chosen.name) ? await unpack(chosen) : [chosen];
      // One status for every file would block an export's subscribers too.
      if (values.status && files.length > 1) {
        throw new Error(
          "This archive holds several files. Import it under Imports, or unpack it and choose one.",
        );
      }
      for (const file of files) {
        ids.push(await uploadDraft(file, values, (sent) => setSending({ file, sent })));
      }
      router.replace(importPath(ids[0] as string, ids));
    } catch (error) {
      // Part of an archive must not pass for all of it.
      await Promise.allSettled(ids.map((id) => api.imports.cancel.mutate({ id })));
      setSending(undefined);
      setProblem(failureOf(error).message);
    }
  }

  return (
    <Page
      title={blocking ? "Import suppressions" : "Import recipients"}
      description={
        blocking
          ? "Belfry will send nothing to the addresses in the file. You check it first."
          : "Choose a file. You check its columns before anything changes."
      }
      back={
        blocking ? { href: "/suppressions", label: "Suppressions" } : { href: "/imports", label: "Imports" }
      }
    >
      {problem && (
        <Notice tone="bad" role="alert">
          {problem}
        </Notice>
      )}
      {sending ? (
        <Card title={`Uploading ${sending.file.name}`}>
          <ProgressBar
            label="Upload"
            total={sending.file.size}
            segments={[{ label: "Uploaded", value: sending.sent, tone: "accent" }]}
          />
        </Card>
      ) : (
        <label className="relative flex flex-col items-center gap-2 rounded-xl border border-dashed border-line-strong bg-subtle px-6 py-16 text-center outline-offset-2 outline-accent hover:border-accent has-focus-visible:outline-2">
          <FileUp className="mb-1 size-7 text-accent" />
          <span className="text-base font-medium">Drop a file here, or choose one</span>
          <span className="text-muted">
            CSV, TSV, Excel (.xlsx) or a .zip such as Mailchimp’s, up to {limits.fileMegabytes} MB
          </span>
          <input
            type="file"
            accept=".csv,.tsv,.tab,.txt,.xlsx,.zip"
            className="absolute inset-0 size-full cursor-pointer opacity-0"
            onChange={({ target }) => {
              if (target.files?.[0]) void send(target.files[0]);
              target.value = "";
            }}
          />
        </label>
      )}
      {!blocking && (
        <dl className="grid gap-x-8 gap-y-4 sm:grid-cols-3">
          {Object.entries(promises).map(([title, text]) => (
            <div key={title}>
              <dt className="font-medium">{title}</dt>
              <dd className="mt-0.5 text-muted">{text}</dd>
            </div>
          ))}
        </dl>
      )}
    </Page>
  );
}
