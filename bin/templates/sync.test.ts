import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { updateBrand } from "#server/content/surroundings/brand.ts";
import { previewTemplate } from "#server/sending/previews/preview.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { listStarters } from "#server/content/templates/starters.ts";
import { archiveTemplate, getTemplate, saveDraft } from "#server/content/templates/templates.ts";
import { rollBack } from "#server/content/publishing/versions.ts";
import { renderComponent } from "./component.ts";
import { localInstallation } from "./installation.ts";
import { type Outcome, pullTemplates, type PushOptions, pushTemplates } from "./sync.ts";
import type { Definition } from "#server/content/definition/definition.ts";

async function scratch(): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "belfry-templates-"));
  onTestFinished(() => rm(folder, { recursive: true }));
  return folder;
}

async function lines(outcomes: AsyncIterable<Outcome>): Promise<string> {
  const all: string[] = [];
  for await (const { key, ok, message } of outcomes) all.push(`${ok ? "" : "FAILED "}${key}: ${message}`);
  return all.join("\n");
}

const pull = (ctx: ActorCtx, root: string): Promise<string> =>
  lines(pullTemplates(localInstallation(ctx), root));
const push = (ctx: ActorCtx, path: string, options: PushOptions = {}): Promise<string> =>
  lines(pushTemplates(localInstallation(ctx), path, options));

function note(markdown: string): Definition {
  return { category: "transactional", content: { en: { email: { subject: "Note", markdown } } } };
}

it("carries templates through files to another installation, unchanged", async () => {
  const [staging, production, root] = await Promise.all([testContext(), testContext(), scratch()]);
  const { data } = await listStarters(staging, {});
  for (const { key, definition } of data) await putTemplate(staging, { key, ...definition });
  await pull(staging, root);
  expect(await readdir(join(root, "otp"))).toEqual(
    expect.arrayContaining(["template.json", "ar.blocks.json"]),
  );

  expect((await push(staging, root)).match(/unchanged/g)).toHaveLength(5);
  expect((await push(production, root)).match(/published version 1/g)).toHaveLength(5);
  for (const { key, definition } of data) {
    expect(await getTemplate(production, { key })).toMatchObject({ published: definition, fromCode: true });
  }
});

it("does not overwrite a newer edit, rollback or draft unless forced", async () => {
  const [ctx, root] = await Promise.all([testContext(), scratch()]);
  const edit = (text: string): Promise<void> => writeFile(join(root, "note", "en.md"), text);
  await putTemplate(ctx, { key: "note", ...note("one") });
  await pull(ctx, root);

  await updateBrand(ctx, { name: "A change of brand is no edit" });
  await edit("two");
  expect(await push(ctx, root)).toBe("note: published version 3");
  await edit("three");
  expect(await push(ctx, root)).toBe("note: published version 4");

  await rollBack(ctx, { key: "note", number: 1 });
  expect(await push(ctx, root)).toMatch(/^FAILED note: .* Pull it first/);
  await pull(ctx, root);
  expect(await readFile(join(root, "note", "en.md"), "utf8")).toBe("one");

  await edit("four");
  await saveDraft(ctx, { key: "note", definition: note("draft") });
  expect(await push(ctx, root)).toMatch(/^FAILED note: .* has a draft/);
  expect(await push(ctx, root, { force: true })).toBe("note: published version 6");
  expect(await getTemplate(ctx, { key: "note" })).toMatchObject({ published: note("four"), draft: null });

  await archiveTemplate(ctx, { key: "note" });
  expect(await push(ctx, root)).toMatch(/^FAILED note: It is archived/);
  expect(await push(ctx, join(root, "note", "en.md"), { force: true })).toBe("note: unchanged");
  expect(await getTemplate(ctx, { key: "note" })).toMatchObject({ archivedAt: null });

  await edit("Hi\n{% if %}");
  expect(await push(ctx, root)).toMatch(/^FAILED note: content.en.email.markdown: Line 2/);
});

it("keeps the rest of a template when a component is pushed alone", async () => {
  const [ctx, root] = await Promise.all([testContext(), scratch()]);
  const settings = { category: "transactional", secretVariables: ["url"] };
  const en = { email: { subject: "Join", replyTo: "a@example.com", markdown: "Old" }, sms: { body: "Join" } };
  await putTemplate(ctx, { key: "invite", ...settings, content: { en } });
  const file = join(root, "invite.tsx");
  await writeFile(file, "export default () => <p>New</p>;");
  expect(await push(ctx, file, { force: true })).toBe("invite: published version 2");
  expect(await push(ctx, file, { locale: "FR", subject: "Venez" })).toBe("invite: published version 3");

  const html: unknown = expect.stringContaining("<p>New</p>");
  expect((await getTemplate(ctx, { key: "invite" })).published).toEqual({
    ...settings,
    content: {
      en: { email: { subject: "Join", replyTo: "a@example.com", html }, sms: en.sms },
      fr: { email: { subject: "Venez", html } },
    },
  });
});

it.each([
  ['{total === 1 ? "item" : "items"}', "reads data.total without printing it"],
  ["{total} and {total * 2}", 'computes "NaN"'],
  ["{total} on {new Date(total).toDateString()}", 'computes "Invalid Date"'],
])("refuses a component that computes with a prop: %s", async (jsx, words) => {
  const file = join(await scratch(), "sum.tsx");
  await writeFile(file, `export default ({ total }) => <p>${jsx}</p>;`);
  await expect(renderComponent(file)).rejects.toThrow(words);
});

it("publishes a react-email component, with its props as data", async () => {
  const [ctx, root] = await Promise.all([testContext(), scratch()]);
  const component = `
    import { Button, Html, Text } from "@react-email/components";
    export default function Invite({ team, url }: { team: { name: string }; url: string }) {
      return (
        <Html>
          <Text>{'{{ recipient.name | default: "Friend" }}'}, join {team.name}.{"{% if 2 > 1 %}!{% endif %}"}</Text>
          <Button href={url}>Join</Button>
        </Html>
      );
    }
    Invite.PreviewProps = { team: { name: "R&D" }, url: "https://example.com/join" };`;
  const file = join(root, "invite.tsx");
  await writeFile(file, component);
  expect(await push(ctx, file)).toContain("needs --subject and --category");
  expect(await push(ctx, file, { subject: "Join us", category: "transactional" })).toBe(
    "invite: published version 1",
  );
  const { email } = await previewTemplate(ctx, { key: "invite", to: { email: "a@example.com" } });
  expect(email?.html).toContain("Friend, join R&amp;D.!");
  expect(email?.text).toBe("Friend, join R&D.!\n\nJoin ( https://example.com/join )");

  await pull(ctx, root);
  await writeFile(join(root, "invite", "en.tsx"), component);
  expect(await push(ctx, root)).toContain("a second body");
  await pull(ctx, root);
  expect(await readdir(join(root, "invite"))).toEqual(["en.tsx", "template.json"]);
  expect(await push(ctx, root)).toBe("invite: unchanged");

  await writeFile(join(root, "invite", "en.tsx"), component.replace("team.name}", "team.name.nope()}"));
  expect(await push(ctx, root)).toMatch(/^FAILED invite: .*en\.tsx: .*nope/);
});
