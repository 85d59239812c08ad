import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { normalizeLocale } from "#server/platform/text/locale.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import type { Definition } from "#server/content/definition/definition.ts";
import { renderComponent } from "./component.ts";

/** Holds the definition, less the email bodies, which are files beside it: `en.md`, `fr.html`. */
export const settingsFile = "template.json";

const extensions = { html: "html", markdown: "md", blocks: "blocks.json", text: "txt" } as const;
type Body = keyof typeof extensions;
const bodies = Object.keys(extensions) as Body[];

const settingsSchema = z.looseObject({
  basedOn: z.string().optional(),
  content: z.record(z.string(), z.looseObject({ email: z.looseObject({}).optional() })),
});

interface BodyFile {
  name: string;
  locale: string;
  field: Body | "component";
}

async function bodyFilesIn(folder: string): Promise<BodyFile[]> {
  return (await readdir(folder)).flatMap((name) => {
    const [, tag = "", extension = ""] = /^([^.]+)\.(.+)$/.exec(name) ?? [];
    const locale = normalizeLocale(tag);
    const field = /^[jt]sx$/.test(extension)
      ? "component"
      : bodies.find((body) => extensions[body] === extension);
    return locale && field ? { name, locale, field } : [];
  });
}

async function readText(file: string): Promise<string> {
  return new TextDecoder().decode(await readFile(file));
}

async function readJson(file: string): Promise<unknown> {
  try {
    return JSON.parse(await readText(file));
  } catch (error) {
    throw new BelfryError("invalid", `${file}: ${(error as Error).message}`);
  }
}

function toJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

/** The definition in a folder, not yet checked. */
export async function readFolder(folder: string): Promise<{ definition: object; basedOn?: string }> {
  const { basedOn, ...definition } = parseInput(settingsSchema, await readJson(join(folder, settingsFile)));
  for (const { name, locale, field } of await bodyFilesIn(folder)) {
    const file = join(folder, name);
    const email = Object.entries(definition.content).find(([tag]) => normalizeLocale(tag) === locale)?.[1]
      .email;
    if (!email) {
      // It may be a part that a component imports, such as nav.tsx.
      if (field === "component") continue;
      const advice = `add content.${locale}.email to ${settingsFile}`;
      throw new BelfryError("invalid", `${file} needs a subject: ${advice}.`);
    }
    if ((field === "component" ? "html" : field) in email) {
      throw new BelfryError("invalid", `${file} is a second body for ${locale}. Keep one of them.`);
    }
    if (field === "component") {
      const { html, sampleData } = await renderComponent(file);
      email.html = html;
      definition.sampleData ??= sampleData;
    } else email[field] = await (field === "blocks" ? readJson(file) : readText(file));
  }
  return { definition, basedOn };
}

/** Makes a folder hold a definition. Components are never touched: it returns those that no longer match. */
export async function writeFolder(
  folder: string,
  definition: Definition,
  basedOn: string,
): Promise<string[]> {
  await mkdir(folder, { recursive: true });
  const existing = await bodyFilesIn(folder);
  const settings = structuredClone(definition);
  const files = new Map<string, string>();
  const overtaken: string[] = [];

  for (const [locale, { email }] of Object.entries(settings.content)) {
    if (!email) continue;
    const component = existing.find((file) => file.field === "component" && file.locale === locale);
    if (component && (await renderComponent(join(folder, component.name))).html === email.html)
      delete email.html;
    else if (component) overtaken.push(component.name);
    for (const body of bodies) {
      const value = email[body];
      if (value !== undefined)
        files.set(`${locale}.${extensions[body]}`, typeof value === "string" ? value : toJson(value));
      delete email[body];
    }
  }
  files.set(settingsFile, toJson({ ...settings, basedOn }));

  for (const { name, field } of existing)
    if (field !== "component" && !files.has(name)) await rm(join(folder, name));
  for (const [name, text] of files) await writeFile(join(folder, name), text);
  return overtaken;
}
