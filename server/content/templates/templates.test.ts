import fc from "fast-check";
import { describe, expect, it } from "vitest";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { rolePermissions } from "#server/workspace/access/permissions.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { putRecipient } from "#server/audience/recipients/recipients.ts";
import { getBrand, updateBrand } from "../surroundings/brand.ts";
import { deleteCategory, putCategory, readCategories } from "../surroundings/categories.ts";
import { loadVersion } from "../rendering/compiled.ts";
import { localeCoverage } from "../publishing/coverage.ts";
import type { Definition } from "../definition/definition.ts";
import { serveImage, uploadImage } from "../surroundings/images.ts";
import { listTemplates } from "./list.ts";
import { previewDefinition, previewTemplate } from "#server/sending/previews/preview.ts";
import { publishDraft, pushTemplate, putTemplate } from "../publishing/publish.ts";
import { requireTemplate } from "./store.ts";
import {
  archiveTemplate,
  discardDraft,
  getTemplate,
  restoreTemplate,
  saveDraft,
  unlockTemplate,
} from "./templates.ts";
import { render } from "../publishing/testing.ts";
import { listVariables } from "./variables.ts";
import { diffVersions, listVersions, rollBack } from "../publishing/versions.ts";

const key = "note";

function note(markdown: string, category = "transactional"): Definition {
  return { category, content: { en: { email: { subject: "Note", markdown } } } };
}

function asMarketer(ctx: ActorCtx): ActorCtx {
  return {
    ...ctx,
    actor: { via: "console", name: "marketer@example.com", permissions: rolePermissions.marketer },
  };
}

async function publishedText(ctx: ActorCtx, templateKey = key): Promise<string | undefined> {
  return (await previewTemplate(ctx, { key: templateKey })).email?.text;
}

describe("versions", () => {
  it("publishes only what changed, and takes the lane and the secrets from the category", async () => {
    const ctx = await testContext();
    const versions = await Promise.all(
      [1, 2, 3].map(() => putTemplate(ctx, { key, ...note("one", "security") })),
    );
    expect(versions.map(({ version }) => version)).toEqual([1, 1, 1]);
    const { publishedVersionId } = await requireTemplate(ctx.db, key);
    expect(await loadVersion(ctx, ctx.db, publishedVersionId ?? 0)).toMatchObject({
      templateKey: key,
      number: 1,
      lane: "critical",
      secretVariables: "all",
      channels: ["email"],
    });
    await expect(putTemplate(ctx, { key, ...note("one", "nope") })).rejects.toMatchObject({
      details: [{ field: "category" }],
    });
    await expect(putTemplate(ctx, { key, ...note("a\n {% if a %}") })).rejects.toThrow("Line 2, column 2");
    expect(await publishedText(ctx)).toBe("one");
  });

  it("keeps drafts, versions and rollbacks straight in any order", async () => {
    const ctx = await testContext();
    const sms = (body: string): Definition => ({ category: "marketing", content: { en: { sms: { body } } } });
    const step = fc.tuple(
      fc.constantFrom("put", "save", "publish", "discard", "rollBack"),
      fc.constantFrom("a", "b", "c"),
    );
    let run = 0;
    await fc.assert(
      fc.asyncProperty(fc.array(step, { minLength: 4, maxLength: 8 }), async (steps) => {
        const own = { key: `t${run++}` };
        const history = ["a"];
        let draft: string | undefined;
        const publish = (body = "a"): void => {
          if (history.at(-1) !== body) history.push(body);
        };
        await putTemplate(ctx, { ...own, ...sms("a") });
        for (const [action, body] of steps) {
          const actions = {
            put: () => putTemplate(ctx, { ...own, ...sms(body) }).finally(() => publish(body)),
            save: () => saveDraft(ctx, { ...own, definition: sms(body) }).finally(() => (draft = body)),
            publish: () => publishDraft(ctx, own).finally(() => publish(draft ?? history.at(-1))),
            discard: () => discardDraft(ctx, own).finally(() => (draft = undefined)),
            rollBack: () => rollBack(ctx, { ...own, number: 1 }).finally(() => publish()),
          };
          const template = await actions[action]();
          if (draft === history.at(-1)) draft = undefined;
          expect(template).toMatchObject({
            version: history.length,
            published: sms(history.at(-1) ?? ""),
            draft: draft ? sms(draft) : null,
          });
        }
      }),
      { seed: 4, numRuns: 20 },
    );
  });

  it("does not let one editor save over another", async () => {
    const ctx = await testContext();
    const { revision } = await saveDraft(ctx, { key, definition: note("{% half"), revision: 0 });
    await expect(saveDraft(ctx, { key, definition: note("x"), revision: 0 })).rejects.toThrow(
      "already a template",
    );
    await saveDraft(asMarketer(ctx), { key, definition: note("theirs"), revision });
    await expect(saveDraft(ctx, { key, definition: note("mine"), revision })).rejects.toThrow(
      "marketer@example.com changed",
    );
    await expect(publishDraft(ctx, { key, revision })).rejects.toMatchObject({ code: "conflict" });
  });

  it("lists and compares versions, block by block", async () => {
    const ctx = await testContext();
    const withBlocks = (...texts: string[]): Definition => ({
      category: "marketing",
      content: { en: { email: { subject: "s", blocks: texts.map((text) => ({ type: "heading", text })) } } },
    });
    await putTemplate(ctx, { key, ...withBlocks("Spring sale") });
    await putTemplate(ctx, { key, ...withBlocks("Summer sale") });
    await rollBack(ctx, { key, number: 1 });
    const first = await listVersions(ctx, { key, limit: 2 });
    expect(first.data).toMatchObject([{ number: 3, restoredNumber: 1, isPublished: true }, { number: 2 }]);
    expect((await listVersions(ctx, { key, cursor: first.nextCursor })).data).toMatchObject([{ number: 1 }]);

    const [change, ...others] = (await diffVersions(ctx, { key, from: 1, to: "2" })).changes;
    expect([change?.field, others]).toEqual(["content.en.email.blocks", []]);
    expect(change?.parts.filter(({ kind }) => kind !== "same")).toEqual([
      { kind: "removed", text: "Spring" },
      { kind: "added", text: "Summer" },
    ]);
    await saveDraft(ctx, { key, definition: withBlocks("New", "Spring sale") });
    expect((await diffVersions(ctx, { key })).changes[0]?.parts.map(({ kind }) => kind)).not.toContain(
      "removed",
    );
  });

  it("archives a template out of the list, and restores it", async () => {
    const ctx = await testContext();
    await putTemplate(ctx, { key, name: "100% sale", ...note("one") });
    await putTemplate(ctx, { key: "other", ...note("two") });
    expect((await listTemplates(ctx, { q: "0% S" })).data).toMatchObject([{ key }]);
    await archiveTemplate(ctx, { key });
    expect((await listTemplates(ctx, {})).data).toMatchObject([{ key: "other" }]);
    expect((await listTemplates(ctx, { archived: "true" })).data).toMatchObject([{ key }]);
    expect(await restoreTemplate(ctx, { key })).toMatchObject({ archivedAt: null, version: 1 });
  });
});

describe("the brand and the categories", () => {
  it("reach published templates as new versions, and leave the old ones as they were", async () => {
    const ctx = await testContext();
    await putTemplate(ctx, { key, ...note("one") });
    await putTemplate(ctx, { key: "sms", category: "security", content: { en: { sms: { body: "x" } } } });
    await saveDraft(ctx, { key, definition: note("unfinished") });
    const before = await requireTemplate(ctx.db, key);

    expect(await updateBrand(ctx, { name: "Acme", accentColor: "0A8" })).toMatchObject({
      accentColor: "#00aa88",
      republished: 1,
    });
    expect(await publishedText(ctx)).toBe("one\n\nAcme");
    expect(render(await loadVersion(ctx, ctx.db, before.publishedVersionId ?? 0), "email").text).toBe("one");
    expect(await getTemplate(ctx, { key })).toMatchObject({
      version: 2,
      revision: before.revision,
      draft: note("unfinished"),
    });

    await updateBrand(ctx, { name: "", accentColor: null });
    expect(await getBrand(ctx, {})).toEqual({ accentColor: "#4f46e5", backgroundColor: "#f4f4f5" });
  });

  it("miss no template that is published at the same moment", async () => {
    const ctx = await testContext();
    const keys = ["a", "b", "c", "d"];
    await Promise.all([
      ...keys.map((name) => putTemplate(ctx, { key: name, ...note(name) })),
      updateBrand(ctx, { name: "Acme" }),
      updateBrand(ctx, { postalAddress: "1 High Street" }),
    ]);
    for (const name of keys) expect(await publishedText(ctx, name)).toBe(`${name}\n\nAcme · 1 High Street`);
  });

  it("add the unsubscribe link when a category becomes marketing", async () => {
    const ctx = await testContext();
    await putCategory(ctx, { key: "tips", name: "Tips", kind: "ordinary", optIn: true });
    await putTemplate(ctx, { key, ...note("one", "tips") });
    expect(await putCategory(ctx, { key: "tips", name: "Hints" })).toMatchObject({
      kind: "ordinary",
      optIn: true,
    });
    await putCategory(ctx, { key: "tips", name: "Hints", kind: "marketing" });
    expect(await publishedText(ctx)).toContain("Unsubscribe");

    await expect(putCategory(ctx, { key: "marketing", name: "M", kind: "required" })).rejects.toThrow(
      "built in",
    );
    await expect(deleteCategory(ctx, { key: "tips" })).rejects.toMatchObject({ code: "conflict" });
    expect(await putCategory(ctx, { key: "spare", name: "Spare" })).toMatchObject({
      kind: "marketing",
      optIn: false,
    });
    await deleteCategory(ctx, { key: "spare" });
    expect(await readCategories(ctx.db)).toHaveLength(4);
  });
});

it("keeps security templates, pushed ones, the sender and consent rules from marketers", async () => {
  const ctx = await testContext();
  const marketer = asMarketer(ctx);
  await putTemplate(ctx, { key: "otp", ...note("code", "security") });
  await pushTemplate(ctx, { key, definition: note("pushed") });

  for (const locked of ["otp", key]) {
    expect((await getTemplate(marketer, { key: locked })).readOnly).toContain("Ask a developer");
    for (const attempt of [
      () => putTemplate(marketer, { key: locked, ...note("x") }),
      () => saveDraft(marketer, { key: locked, definition: note("x") }),
      () => publishDraft(marketer, { key: locked }),
      () => rollBack(marketer, { key: locked, number: 1 }),
      () => discardDraft(marketer, { key: locked }),
      () => archiveTemplate(marketer, { key: locked }),
      () => putTemplate(marketer, { key: "new", ...note("x", "security") }),
      () => putCategory(marketer, { key: "forced", name: "Forced", kind: "required" }),
      () => updateBrand(marketer, { replyTo: "me@example.com" }),
    ]) {
      await expect(attempt()).rejects.toMatchObject({ code: "forbidden" });
    }
  }
  await updateBrand(marketer, { name: "Acme" });
  await unlockTemplate(ctx, { key });
  expect(await putTemplate(marketer, { key, ...note("mine") })).toMatchObject({ readOnly: null, version: 3 });
});

describe("for the editor", () => {
  const content = {
    en: {
      email: { subject: "Hi {{ recipient.name }}", markdown: "{{ data.n | format_number }}" },
      sms: { body: "Hi" },
    },
    fr: { email: { subject: "Salut {{ recipient.name }}", markdown: "{{ data.n | format_number }}" } },
  };
  const definition = { category: "transactional", defaultLocale: "en", sampleData: { n: 1.5 }, content };

  it("previews as a real recipient, and changes nobody", async () => {
    const ctx = await testContext();
    await putRecipient(ctx, { id: "u1", name: "Zoé", locale: "fr_CA" });
    await putTemplate(ctx, { key, ...definition });
    expect(await previewTemplate(ctx, { key, to: "u1" })).toMatchObject({
      locale: "fr",
      locales: { email: "fr", sms: "en" },
      email: { subject: "Salut Zoé", text: "1,5" },
      smsSize: { encoding: "GSM-7", segments: 1 },
    });
    const renamed = await previewTemplate(ctx, {
      key,
      to: { id: "u1", name: "Z" },
      locale: "en",
      data: { n: 2 },
    });
    expect(renamed.email).toMatchObject({ subject: "Hi Z", text: "2" });
    expect((await previewTemplate(ctx, { key, to: "u1" })).email?.subject).toBe("Salut Zoé");
    await expect(previewTemplate(ctx, { key, to: "u1", data: {} })).rejects.toMatchObject({
      details: [{ field: "data.n" }],
    });
    await expect(previewTemplate(ctx, { key, to: "nobody" })).rejects.toMatchObject({
      details: [{ field: "to" }],
    });
  });

  it("previews the sound channels of an unsaved definition, with an unsaved brand", async () => {
    const ctx = await testContext();
    const en = { ...content.en, sms: { body: `${"x".repeat(70)}ł` }, push: { title: "{% if %}", body: "" } };
    expect(
      await previewDefinition(ctx, {
        definition: { ...definition, content: { en } },
        brand: { name: "Acme" },
      }),
    ).toMatchObject({
      email: { text: "1.5\n\nAcme" },
      smsSize: { encoding: "UCS-2", segments: 2, nonGsmCharacters: ["ł"] },
      errors: { push: expect.stringContaining("Line 1") },
      problems: [{ severity: "error", field: "content.en.push.title" }, { severity: "warning" }],
    });
  });

  it("previews an email that is merely unfinished", async () => {
    const blocks = [
      { type: "image" as const, src: "", alt: "" },
      { type: "button" as const, text: "Shop", url: "htt" },
    ];
    const { email, problems } = await previewDefinition(await testContext(), {
      definition: { category: "transactional", content: { en: { email: { subject: "", blocks } } } },
    });
    expect(email?.html).toContain("Shop");
    expect(email?.html).not.toContain("<img");
    expect(problems).toHaveLength(3);
  });

  it("shows which locales are missing or out of date, and for how many people", async () => {
    const ctx = await testContext();
    for (const [index, locale] of ["fr", "fr-CA", "de-AT", "de", "de", "en-GB", null].entries()) {
      await putRecipient(ctx, { id: `u${index}`, locale });
    }
    await putTemplate(ctx, { key, ...definition });
    const summary = async (): Promise<string[]> =>
      (await localeCoverage(ctx, { key })).locales.map(
        ({ locale, recipients, channels }) =>
          `${locale} ${recipients} ${channels.email?.status} ${channels.sms?.status}`,
      );
    expect(await summary()).toEqual(["en 2 current current", "fr 2 current missing", "de 3 missing missing"]);

    const edited = {
      ...definition,
      content: { ...content, en: { ...content.en, email: { subject: "New", markdown: "x" } } },
    };
    await saveDraft(ctx, { key, definition: edited });
    expect(await summary()).toContain("fr 2 outdated missing");
    await discardDraft(ctx, { key });
    expect(await summary()).toContain("fr 2 current missing");
    await saveDraft(ctx, { key, definition: edited });
    await publishDraft(ctx, { key });
    expect(await summary()).toContain("fr 2 outdated missing");

    const withFrench = (change: object): Definition => ({
      ...edited,
      content: { ...edited.content, fr: { email: { ...content.fr.email, ...change } } },
    });
    await saveDraft(ctx, { key, definition: withFrench({ from: "a@example.com", layout: "letter" }) });
    expect(await summary()).toContain("fr 2 outdated missing");
    await saveDraft(ctx, { key, definition: withFrench({ subject: "Nouveau" }) });
    expect(await summary()).toContain("fr 2 current missing");
    await discardDraft(ctx, { key });
    expect(await summary()).toContain("fr 2 outdated missing");
    await saveDraft(ctx, { key, definition: edited, reviewed: ["fr"] });
    expect(await summary()).toContain("fr 2 current missing");
  });

  it("lists the variables that a template can use", async () => {
    const ctx = await testContext();
    await putRecipient(ctx, { id: "u1", attributes: { "first name": "Ada" } });
    const { variables } = await listVariables(ctx, {
      definition: note("{{ data.id }}{% for item in data.items %}{{ item.name }}{% endfor %}"),
    });
    expect(variables.filter(({ required }) => required)).toMatchObject([{ path: "data.id" }]);
    expect(variables.map(({ path }) => path)).toEqual(
      expect.arrayContaining([
        "data.items[].name",
        'recipient.attributes["first name"]',
        "links.unsubscribe",
      ]),
    );
  });

  it("offers the first name before other attributes, and previews with one", async () => {
    const ctx = await testContext();
    await putRecipient(ctx, { id: "u1", attributes: { EUID: "a", firstName: "Ada" } });
    await putRecipient(ctx, { id: "u2", attributes: { EUID: "b" } });
    const definition = note("Hello {{ recipient.attributes.firstName }}");
    const { variables } = await listVariables(ctx, { definition });
    expect(variables.find(({ group }) => group === "attributes")?.path).toBe(
      "recipient.attributes.firstName",
    );
    expect(JSON.stringify(await previewDefinition(ctx, { definition }))).toContain("Hello Sample");
  });

  it("stores images by their content, and nothing else", async () => {
    const ctx = await testContext();
    const base64 = "R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
    const { url } = await uploadImage(ctx, { base64 });
    expect(await uploadImage(ctx, { base64 })).toEqual({ url });
    const response = await serveImage(ctx, url.replace("https://belfry.test/images/", ""));
    expect(response.headers.get("content-type")).toBe("image/gif");
    expect(Buffer.from(await response.arrayBuffer()).toString("base64")).toBe(base64);

    expect((await serveImage(ctx, `${"0".repeat(32)}.png`)).status).toBe(404);
    await expect(uploadImage(ctx, { base64: btoa("<svg></svg>") })).rejects.toThrow("PNG, JPEG");
    await expect(
      uploadImage(ctx, { base64: Buffer.alloc(2_000_001).toString("base64") }),
    ).rejects.toMatchObject({ code: "too_large" });
  });
});
