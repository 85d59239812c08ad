import { createReadStream, statSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { basename } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import type { Import, Upload } from "#server/audience/imports/imports.ts";
import { asFlags, type Question } from "#server/audience/imports/columns/questions.ts";
import { answerWords, fileStatuses, readColumnOption } from "#server/audience/imports/files/vocabulary.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Lifetime, runCommand } from "../runtime/lifetime.ts";
import { openAsOperator } from "../runtime/open.ts";

type Columns = NonNullable<Upload["columns"]>;
type Flags = Omit<Upload, "columns"> & { column?: Columns; rejected?: string };

const errorsShown = 20;

function addColumn(text: string, earlier: Columns = []): Columns {
  const choice = readColumnOption(text);
  if (!choice) throw new InvalidArgumentError('Write it as HEADER=FIELD, such as "Customer no=id".');
  return [...earlier, choice];
}

/** A file's text must not steer the terminal. */
const printable = (text: string): string => text.replaceAll(/\p{Cc}/gu, " ");

function refusal(questions: Question[]): BelfryError {
  const lines = questions.flatMap(({ message, answers }) => [
    "",
    message,
    ...answers.map(({ label, options }) => `  ${label}: ${asFlags(options)}`),
  ]);
  const opening = "Nothing was imported. Run the command again with an answer to each question.";
  return new BelfryError(
    "confirmation_required",
    [opening, ...lines].map((line) => printable(line)).join("\n"),
  );
}

/** Does the work here, so that no server need run. A worker that gets there first takes it over. */
async function follow(ctx: ActorCtx, id: string, stopping: AbortSignal): Promise<Import> {
  const { getImport } = await import("#server/audience/imports/imports.ts");
  const { runImport } = await import("#server/audience/imports/run.ts");
  const showProgress = async (): Promise<void> => {
    const filled = Math.round((await getImport(ctx, { id })).progress * 40);
    process.stderr.write(`\r[${"#".repeat(filled).padEnd(40)}] ${Math.round(filled * 2.5)}%`);
  };
  const timer = process.stderr.isTTY
    ? setInterval(() => void showProgress().catch(() => {}), 250)
    : undefined;
  try {
    await runImport(ctx, { id }, stopping);
    while (!stopping.aborted && (await getImport(ctx, { id })).state === "running") await sleep(200);
  } finally {
    clearInterval(timer);
    if (timer) process.stderr.write("\r\u001B[K");
  }
  return getImport(ctx, { id });
}

function report({ state, error, errors, yesNoColumns, ...counts }: Import): void {
  const count = (name: "created" | "updated" | "rejected" | "unsubscribed" | "suppressed"): string =>
    `${counts[name].toLocaleString("en")} ${name}`;
  for (const { row, message } of errors.slice(0, Math.min(counts.rejected, errorsShown))) {
    console.log(`Row ${row}: ${printable(message)}`);
  }
  if (counts.rejected > errorsShown) console.log("… and more. --rejected FILE saves them all.");
  console.log(`${count("created")}, ${count("updated")}, ${count("rejected")}.`);
  if (counts.duplicates > 0) {
    console.log(
      `Rows that repeat someone further up in the file: ${counts.duplicates.toLocaleString("en")}.`,
    );
  }
  if (counts.unsubscribed + counts.suppressed > 0) {
    console.log(`Of those that went in: ${count("unsubscribed")}, ${count("suppressed")}.`);
  }
  if (yesNoColumns.length > 0) {
    const names = printable(yesNoColumns.map((name) => `"${name}"`).join(", "));
    console.log(`These columns of yes and no are only attributes, and stop nobody's marketing: ${names}.`);
    console.log(
      "If one is consent, import the file again with --column HEADER=subscribed, or =unsubscribed.",
    );
  }
  if (state === "running")
    throw new BelfryError("conflict", "Stopped here. Belfry's workers will finish it.");
  if (state !== "done") throw new BelfryError("invalid", error ?? "The import was cancelled.");
  if (counts.rejected > 0) process.exitCode = 2;
}

async function importFile(
  path: string,
  { column, rejected, ...options }: Flags,
  lifetime: Lifetime,
): Promise<void> {
  const file = statSync(path, { throwIfNoEntry: false });
  if (!file || file.isDirectory()) throw new BelfryError("not_found", `There is no file ${path}.`);
  (await import("#server/audience/imports/files/upload.ts")).checkFileSize(file.size);
  const ctx = await openAsOperator(lifetime);
  const { cancelImport, downloadRejections, uploadImport } =
    await import("#server/audience/imports/imports.ts");
  const upload = { ...options, columns: column, fileName: basename(path) };
  const { id } = await uploadImport(ctx, upload, createReadStream(path));
  const result = await follow(ctx, id, lifetime.stopping);
  if (result.questions.length > 0) {
    // The next run brings the file again.
    await cancelImport(ctx, { id });
    throw refusal(result.questions);
  }
  if (rejected && result.rejected > 0) {
    await writeFile(rejected, (await downloadRejections(ctx, { id })).body ?? "");
  }
  report(result);
}

export const importCommand = new Command("import")
  .description("import recipients from a CSV, TSV or xlsx file")
  .argument("<file>")
  .option("--list <key>", "the list they join, which is made if need be")
  .option("--list-name <name>", "the name of a list that has to be made")
  .addOption(new Option("--status <status>", "what everyone in the file is").choices(fileStatuses))
  .option("--default-country <code>", "for phone numbers without a country code, such as GB")
  .option("--column <header=field>", "what a column is: a field, ignore, or an attribute's name", addColumn)
  .option("--sheet <name>", "which sheet of a workbook")
  .option("--encoding <name>", "for text that is not Unicode, such as windows-1252")
  .addOption(new Option("--dates <order>", "how to read 03/04/2027").choices(answerWords.dates))
  .addOption(new Option("--years <century>", "how to read 14/03/45").choices(answerWords.years))
  .addOption(new Option("--numbers <mark>", "how to read 1,234").choices(answerWords.numbers))
  .addOption(
    new Option("--ids <meaning>", "for ids that would change who someone is").choices(answerWords.ids),
  )
  .addOption(
    new Option("--quotes <meaning>", "for quotation marks around several rows").choices(answerWords.quotes),
  )
  .addOption(
    new Option("--empty-consent <meaning>", "for empty cells of an opt-in column").choices(
      answerWords.emptyConsent,
    ),
  )
  .option("--rejected <file>", "where to save the rejected rows")
  .action((path: string, flags: Flags) => runCommand((lifetime) => importFile(path, flags, lifetime)));
