import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import fc from "fast-check";
import PostalMime from "postal-mime";
import { expect, it } from "vitest";
import { rolePermissions } from "#server/workspace/access/permissions.ts";
import { type TestCtx, testContext } from "#server/platform/runtime/testing.ts";
import { started } from "#server/channels/testing.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { sendTest } from "#server/sending/previews/test-send.ts";
import { type TestApi, testApi } from "#server/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import type { Emulator } from "./emulators/emulator.ts";
import { startSmtp } from "./emulators/smtp.ts";
import { belfryForTest } from "./testing.ts";

async function setUp(): Promise<{ ctx: TestCtx; api: TestApi; smtp: Emulator }> {
  const ctx = await testContext();
  const call = testApi(ctx);
  const api: TestApi = (method, path, body) => call(method, `/api/v1${path}`, body);
  const smtp = await started(startSmtp());
  await api("PUT", "/providers/smtp", smtp.providerBody());
  await api("PUT", "/recipients/u1", { email: "u1@example.com", name: "Ada" });
  return { ctx, api, smtp };
}

function note(markdown: string, more: object = {}): { category: string; content: Record<string, object> } {
  return { category: "transactional", content: { en: { email: { subject: "Note", markdown }, ...more } } };
}

/** MIME has its own line ending, and ends each part with one. */
function lines(text = ""): string {
  return text.replaceAll(/\r\n?/g, "\n").replace(/\n+$/, "");
}

it("sends exactly what it previews, whatever the names and bodies", async () => {
  const { ctx, api, smtp } = await setUp();
  const traps = [
    "\n.\n",
    "\r\nBcc: x@example.com\r\n",
    "=?UTF-8?B?eA==?=",
    "=3D",
    " \n",
    "\t",
    "  ",
    "From ",
    "--",
    "x".repeat(1100),
  ];
  const marks = `" ' , ; < > & \\ ** [a](b) {{data.v}} {%if%} Zoë 山田太郎 محمد 👩‍👩‍👧 \u00A0 \u2028`.split(" ");
  const awkward = fc
    .array(fc.oneof(fc.constantFrom(...traps, ...marks), fc.string({ unit: "grapheme", maxLength: 8 })), {
      maxLength: 7,
    })
    .map((pieces) => `a${pieces.join("")}z`);
  const sample = fc.record({
    name: awkward,
    value: awkward,
    prose: awkward,
    body: fc.constantFrom("html", "markdown"),
  });

  const previews = [];
  for (const [index, { name, value, prose, body }] of fc.sample(sample, { seed: 4, numRuns: 40 }).entries()) {
    const email = {
      subject: "{{ recipient.name }}: {{ data.v }}",
      [body]: `{% raw %}${prose}{% endraw %}\n\n{{ recipient.name }} <a href="https://shop.example/?q={{ data.v }}">{{ data.v }}</a>`,
    };
    const to = {
      id: `p${index}`,
      email: `p${index}@example.com`,
      name: name
        .replaceAll(/\p{Cc}/gu, "")
        .slice(0, 60)
        .replace(/\p{Surrogate}/u, ""),
    };
    const request = { to, data: { v: value } };
    expect(
      (await api("PUT", `/templates/t${index}`, { category: "transactional", content: { en: { email } } }))
        .status,
    ).toBe(200);
    expect((await api("POST", "/notifications", { template: `t${index}`, ...request })).status).toBe(202);
    previews.push({
      to: to.email,
      ...(await api("POST", `/templates/t${index}/preview`, { ...request, to: to.id })).body.email,
    });
  }
  await runUntilIdle(ctx);

  expect(smtp.received).toHaveLength(previews.length);
  for (const preview of previews) {
    const raw = smtp.received.find(({ to }) => to === preview.to)?.raw ?? "";
    const mail = await PostalMime.parse(Buffer.from(raw, "latin1"));
    expect([mail.subject, lines(mail.html), lines(mail.text)]).toEqual([
      preview.subject,
      lines(preview.html),
      lines(preview.text),
    ]);
    expect([mail.to?.map(({ address }) => address), mail.bcc]).toEqual([[preview.to], undefined]);
  }
});

it("sends the version published at the time, and shows it ever after", async () => {
  const { ctx, api, smtp } = await setUp();
  await api("PUT", "/templates/note", note("One, {{ recipient.name }}"));
  const sendAt = "2027-03-01T12:05:00Z";
  const { body: accepted } = await api("POST", "/notifications", { template: "note", to: "u1", sendAt });
  await api("PUT", "/templates/note", note("Two, {{ recipient.name }}"));
  await api("PATCH", "/brand", {
    name: "Acme",
    from: "Acme, Inc. <hello@acme.example>",
    replyTo: "help@acme.example",
  });

  expect((await api("DELETE", "/templates/note")).body.error.code).toBe("confirmation_required");
  expect((await api("DELETE", "/templates/note?confirm=true")).status).toBe(200);
  expect((await api("POST", "/notifications", { template: "note", to: "u1" })).status).toBe(422);
  await runFor(ctx, { minutes: 6 });
  const mail = await PostalMime.parse(Buffer.from(smtp.received[0]?.raw ?? "", "latin1"));
  expect(lines(mail.text)).toBe("Two, Ada\n\nAcme");
  expect(mail).toMatchObject({ from: { name: "Acme, Inc." }, replyTo: [{ address: "help@acme.example" }] });

  await api("PUT", "/recipients/u1", { name: "Grace" });
  await api("PATCH", "/brand", { name: "Other" });
  await api("POST", "/templates/note/versions/1/rollback");
  const [delivery] = (await api("GET", `/notifications/${accepted.id}`)).body.deliveries;
  expect(lines((await api("GET", `/deliveries/${delivery.id}`)).body.content.html)).toBe(lines(mail.html));
});

it("refuses a send that lacks a variable, and fails a delivery that lacks a value", async () => {
  const { ctx, api, smtp } = await setUp();
  await api("PUT", "/templates/note", note("{{ data.code }} for {{ recipient.attributes.plan }}"));
  expect(await api("POST", "/notifications", { template: "note", to: "u1" })).toMatchObject({
    status: 422,
    body: { error: { details: [{ field: "data.code" }] } },
  });
  const { body } = await api("POST", "/notifications", { template: "note", to: "u1", data: { code: 1 } });
  await runUntilIdle(ctx);
  const [delivery] = (await api("GET", `/notifications/${body.id}`)).body.deliveries;
  expect(delivery).toMatchObject({ state: "failed", reason: "render_error" });
  expect((await api("GET", `/deliveries/${delivery.id}`)).body.explanation).toContain(
    "recipient.attributes.plan",
  );
  expect(smtp.received).toEqual([]);
});

it("asks a developer to confirm an edit that could break the application, once it sends the template", async () => {
  const { ctx, api } = await setUp();
  const marketer = { ...ctx, actor: { ...ctx.actor, permissions: rolePermissions.marketer } };
  await api("PUT", "/templates/note", note("Hi"));
  await api("POST", "/templates/note/test", { to: "u1" });
  expect((await api("PUT", "/templates/note", note("{{ data.z }}"))).status).toBe(200);
  await runUntilIdle(ctx);
  expect((await api("PUT", "/templates/note", note("{{ data.a }}"))).status).toBe(200);
  await api("POST", "/notifications", { template: "note", to: "u1", data: { a: 1 } });
  expect((await api("PUT", "/templates/note", note("{{ data.z }}"))).status).toBe(409);
  await runUntilIdle(ctx);

  for (const slower of [{ lane: "promotional" }, { expiresAfterSeconds: 5 }] as const) {
    await expect(putTemplate(marketer, { key: "note", ...note("Hi"), ...slower })).rejects.toThrow(
      "Ask a developer",
    );
  }

  for (const [risky, words] of [
    [note("{{ data.b }}"), "needs data.b"],
    [note("{% if data.a %}{{ data.b }}{% endif %}"), "needs data.b"],
    [note("{{ recipient.attributes.plan }}"), "needs recipient.attributes.plan"],
    [note("{{ recipient.locale }}"), "needs recipient.locale"],
    [note("{{ data.c | default: data.b }}"), "needs data.b"],
    [note("Hi", { sms: { body: "Hi" } }), "by sms"],
    [{ ...note("Hi"), category: "marketing" }, "becomes marketing"],
  ] as const) {
    expect(await api("PUT", "/templates/note", risky)).toMatchObject({
      status: 409,
      body: { error: { code: "confirmation_required", message: expect.stringContaining(words) } },
    });
    await expect(putTemplate(marketer, { key: "note", ...risky, confirm: true })).rejects.toThrow(
      "Ask a developer",
    );
  }
  await putTemplate(marketer, {
    key: "note",
    ...note("{{ data.a }}{{ data.b | default: 1 }}{% if data.c %}{{ data.c.d }}{% endif %}"),
  });
  expect((await api("PUT", "/templates/note", { ...note("{{ data.b }}"), confirm: true })).body.version).toBe(
    5,
  );
  ctx.clock.advance({ days: 31 });
  expect((await api("PUT", "/templates/note", note("{{ data.e }}"))).body.version).toBe(6);
});

it("test-sends an unpublished draft in any locale, and reports what really happened", async () => {
  const { ctx, api, smtp } = await setUp();
  const email = (markdown: string): object => ({ email: { subject: "Note", markdown } });
  const content = { en: email("Hello"), fr: email("Bonjour {{ data.n }}") };
  await api("PUT", "/templates/note/draft", {
    definition: { category: "marketing", sampleData: { n: 7 }, content },
  });
  async function outcome(): Promise<string> {
    const { id } = await sendTest(ctx, { key: "note", to: "u1", locale: "fr-CA" });
    await runUntilIdle(ctx);
    return (await api("GET", `/notifications/${id}`)).body.deliveries[0].state;
  }
  for (let count = 0; count < 6; count++) expect(await outcome()).toBe("sent");
  expect((await smtp.read(smtp.received[0]!)).text).toContain("Bonjour 7");
  smtp.behave({ action: "deadAddress" });
  expect(await outcome()).toBe("bounced");
  expect((await api("GET", "/templates/note/versions")).body.data).toEqual([]);
  expect((await api("POST", "/notifications", { template: "note", to: "u1" })).status).toBe(422);
});

it("pulls and pushes with the built command, by the database and by the API, and serves images", async () => {
  const belfry = await belfryForTest({ args: ["web"] });
  const root = join(belfry.dataDir, "templates");
  await belfry.api("PUT", "/templates/note", note("one"));
  await belfry.run(["templates", "pull", root]).printed(/^note: pulled version 1$/m);
  expect(await readFile(join(root, "note", "en.md"), "utf8")).toBe("one");

  await writeFile(join(root, "note", "en.md"), "two");
  await belfry.run(["templates", "push", root, "--url", belfry.url]).printed(/^note: published version 2$/m);
  const component = join(root, "hello.tsx");
  await writeFile(
    component,
    'import { Text } from "react-email"; export default ({ who }) => <Text>Hi {who}</Text>;',
  );
  await belfry
    .run(["templates", "push", component, "--subject", "Hi", "--category", "transactional"])
    .printed(/^hello: published version 1$/m);
  expect(await belfry.api("POST", "/templates/hello/preview", { data: { who: "Ada" } })).toMatchObject({
    email: { text: "Hi Ada" },
  });

  const { url } = await belfry.api<{ url: string }>("POST", "/images", { base64: btoa("GIF89a, and so on") });
  expect(await (await fetch(url)).text()).toBe("GIF89a, and so on");
});
