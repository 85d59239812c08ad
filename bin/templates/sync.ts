import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { basename, dirname, extname, join, resolve } from "node:path";
import { z } from "zod";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { localeSchema } from "#server/platform/text/locale.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { renderComponent } from "./component.ts";
import { readFolder, settingsFile, writeFolder } from "./folder.ts";
import type { Installation } from "./installation.ts";

/** What became of one template. One that fails does not stop the others. */
export interface Outcome {
  key: string;
  ok: boolean;
  message: string;
}

async function attempt(key: string, work: () => Promise<string>): Promise<Outcome> {
  try {
    return { key, ok: true, message: await work() };
  } catch (error) {
    if (!(error instanceof BelfryError)) throw error;
    return { key, ok: false, message: error.message.replace("`confirm: true`", "--confirm") };
  }
}

async function pullOne(installation: Installation, root: string, key: string): Promise<string> {
  const { published, stamp, version, hasDraft } = await installation.get(key);
  if (!published || !stamp) return "skipped: nothing is published yet";
  // The key comes from the network, and is about to name a folder.
  const overtaken = await writeFolder(join(root, keySchema.parse(key)), published, stamp);
  if (overtaken.length > 0) {
    const advice = "Its published body is now beside it: keep one of the two.";
    throw conflict(`${overtaken.join(", ")} differs from version ${version}. ${advice}`);
  }
  return `pulled version ${version}${hasDraft ? ", without its unpublished draft" : ""}`;
}

export async function* pullTemplates(installation: Installation, root: string): AsyncGenerator<Outcome> {
  let cursor: string | null = null;
  do {
    const page = await installation.list(cursor);
    for (const { key } of page.data) yield await attempt(key, () => pullOne(installation, root, key));
    cursor = page.nextCursor;
  } while (cursor);
}

export interface PushOptions {
  force?: boolean;
  confirm?: boolean;
  /** For a component on its own, which has no template.json. */
  subject?: string;
  category?: string;
  locale?: string;
}

/** The component is the email of one locale. The rest of what is published stays. */
async function readLoneComponent(
  file: string,
  published: Definition | null | undefined,
  options: PushOptions,
): Promise<object> {
  const locale = parseInput(z.object({ locale: localeSchema.default("en") }), options).locale;
  const before = published?.content[locale]?.email ?? { subject: "" };
  const { markdown: _markdown, blocks: _blocks, ...email } = before;
  const { subject = email.subject, category = published?.category } = options;
  if (!subject || !category)
    throw new BelfryError("invalid", "A component on its own needs --subject and --category.");
  const { html, sampleData = published?.sampleData } = await renderComponent(file);
  const channels = { ...published?.content[locale], email: { ...email, subject, html } };
  return { ...published, category, sampleData, content: { ...published?.content, [locale]: channels } };
}

function isTemplate(folder: string): boolean {
  return existsSync(join(folder, settingsFile));
}

async function templateFoldersIn(path: string): Promise<string[]> {
  const folders = isTemplate(path)
    ? [path]
    : (await readdir(path)).map((name) => join(path, name)).filter(isTemplate);
  if (folders.length > 0) return folders;
  const advice = "`belfry templates pull` writes them.";
  throw new BelfryError("not_found", `No folder in ${path} has a ${settingsFile}. ${advice}`);
}

/** `path` is a folder of templates, one template's folder or any file in it, or a react-email component. */
export async function* pushTemplates(
  installation: Installation,
  path: string,
  options: PushOptions,
): AsyncGenerator<Outcome> {
  async function pushOne(
    key: string,
    read: (published: Definition | null | undefined) => Promise<{ definition: object; basedOn?: string }>,
  ): Promise<string> {
    const before = await installation.get(key).catch((error: unknown) => {
      if (!(error instanceof BelfryError && error.code === "not_found")) throw error;
      return undefined;
    });
    const files = await read(before?.published);
    const { force, confirm } = options;
    const definition = files.definition as Definition;
    const { version } = await installation.push({ key, definition, basedOn: files.basedOn, force, confirm });
    return version === before?.version ? "unchanged" : `published version ${version}`;
  }

  if (!existsSync(path)) throw new BelfryError("not_found", `There is no folder or file ${path}.`);
  const isFile = (await stat(path)).isFile();
  if (isFile && !isTemplate(dirname(path))) {
    const key = basename(path, extname(path));
    yield await attempt(key, () =>
      pushOne(key, async (published) => ({ definition: await readLoneComponent(path, published, options) })),
    );
    return;
  }
  for (const folder of await templateFoldersIn(isFile ? dirname(path) : path)) {
    const key = basename(resolve(folder));
    yield await attempt(key, () => pushOne(key, () => readFolder(folder)));
  }
}
