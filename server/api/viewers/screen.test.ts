import fc from "fast-check";
import { expect, it } from "vitest";
import { z } from "zod";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop, type Shop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { importFile } from "#server/audience/imports/testing.ts";
import { authenticateKey } from "#server/workspace/keys/authenticate.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import { sql } from "#server/platform/db/sql.ts";
import { keepInSandbox } from "#server/channels/adapter/sandbox-messages.ts";
import { sampleMessage } from "#server/channels/testing.ts";
import { listRecipients } from "#server/audience/recipients/search.ts";
import { changeRole } from "#server/workspace/team/members.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { maskAddresses } from "./mask.ts";
import { emailAndInbox } from "#server/ledger/inbox/testing.ts";
import { doorsOf, webOf } from "../testing.ts";

type Input = Record<string, unknown>;

/** Everything personal in the workspace below has one of these in it. */
const traces = /zq[ ._-]|4155550142/i;
const ada = { email: "zq-ada@zq-mail.example", phone: "+14155550142", name: "Zq Lovelace" };
const filter = { field: "attributes.pet", op: "exists" };

/** Fills a workspace, and gives the values to try for each name that an input may have. */
async function fillShop(shop: Shop): Promise<Record<string, unknown[]>> {
  const { ctx, api } = shop;
  await shop.provider("mail", startSmtp);
  await api("PUT", "/templates/note", {
    category: "transactional",
    content: emailAndInbox,
    sampleData: { n: 1 },
  });
  await api("PUT", "/lists/all", { name: "All" });
  await api("PUT", "/segments/all", { name: "Pets", filter });
  const file = `id,email\nada,zq-old@zq-mail.example\nzq-bob@zq-mail.example,zq-bob@zq-mail.example\nx,zq-bad`;
  const job = await importFile(ctx, file, { list: "all" });
  await api("PUT", "/recipients/ada", { ...ada, attributes: { pet: "zq-cat" } });
  await api("POST", "/recipients/ada/devices", { platform: "fcm", token: "zq-token" });
  const data = { n: "zq-content" };
  const email = { cc: ["zq-copy@zq-mail.example"] };
  const sent = await shop.send("ada", { template: "note", data, email });
  await shop.send("ada", { channels: ["sms"], data });
  await shop.send("ada", { data, sendAt: "2027-03-09T00:00:00Z" });
  await shop.request("POST", "/api/v1/notifications", { template: "note", to: "zq-nobody@zq-mail.example" });
  await ctx.db.query(sql`select belfry.notify('missing', 'zq-nobody@zq-mail.example')`);
  const plan = { name: "News", template: "news", channels: ["email"], audience: { list: "all" } };
  const campaign = await api("POST", "/campaigns", plan);
  await api("POST", `/campaigns/${campaign.id}/rehearse`);
  await runUntilIdle(ctx);
  await api("POST", `/campaigns/${campaign.id}/start`);
  await runFor(ctx, { seconds: 20 }, { chores: 2 });
  const detail = `550 <${ada.email}> (415) 555-0142 unknown, see https://shop.example/orders/zq-order`;
  await ctx.db.query(sql`
    update belfry.deliveries set state = 'failed', reason = 'rejected', detail = ${detail}, failed_at = created_at
    where channel = 'email' and campaign_id is null`);
  for (const address of [ada.email, ada.phone]) await api("POST", "/suppressions", { address, detail });
  const deliveryIds = (await shop.deliveries()).map(({ id }) => id);
  await keepInSandbox(ctx, "email", [
    sampleMessage("email", 1, { to: ada.email, deliveryId: String(deliveryIds[0]) }),
  ]);
  return {
    id: ["ada", campaign.id, job.id, sent, ...deliveryIds],
    deliveryId: deliveryIds,
    key: ["note", "all", "mail", "marketing"],
    number: [1],
    from: [1, "2027-03-01T00:00:00Z", "2027-03-01"],
    to: [1, "2027-03-02T00:00:00Z", "2027-03-02", "ada"],
    q: ["zq-ada", ada.email],
    template: ["note"],
    definition: [(await api("GET", "/templates/note")).published],
    filter: [filter],
    audience: [plan.audience],
    state: ["failed", "created"],
    kind: ["opened"],
    outcome: ["send"],
    split: ["template"],
    step: ["day"],
    groupBy: ["template"],
    limit: [1],
    sort: ["email", "name", "address"],
  };
}

/** Each combination of the required fields, alone and with each optional field that has values. */
function inputsFor(schema: z.ZodType, values: Record<string, unknown[]>): Input[] {
  const { properties = {}, required = [] } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  const withField = (inputs: Input[], name: string): Input[] =>
    inputs.flatMap((input) => (values[name] ?? []).map((value) => ({ ...input, [name]: value })));
  const least = required.reduce(withField, [{}]);
  const optional = Object.keys(properties).filter((name) => !required.includes(name));
  const all = [...least, ...optional.flatMap((name) => withField(least, name))];
  return all.filter((input) => schema.safeParse(input).success);
}

function withCursorsRead(answer: string): string {
  return answer.replaceAll(/(?<="nextCursor":")[\w-]+/g, (cursor) =>
    Buffer.from(cursor, "base64url").toString(),
  );
}

it("shows a viewer nothing personal through any operation that reads", async () => {
  const shop = await openShop();
  const values = await fillShop(shop);
  const [agent, viewer] = [await addMember(shop.ctx, "support"), await addMember(shop.ctx, "viewer")];
  const doors = doorsOf(shop.ctx).filter(
    ({ name, permission, writes }) => permission === "read" && !(writes && name.startsWith("trpc team.")),
  );
  const found = { personal: new Set<string>(), leaks: new Set<string>(), untried: [] as string[] };
  for (const { name, input: schema, knock } of doors) {
    let answered = false;
    for (const input of inputsFor(schema, values)) {
      const whole = await knock(agent.cookie, input);
      if (traces.test(await whole.text())) found.personal.add(name);
      if (!whole.ok) continue;
      answered = true;
      const shown = await knock(viewer.cookie, input);
      const text = withCursorsRead(await shown.text());
      if (traces.test(text) || ![200, 403].includes(shown.status)) found.leaks.add(`${name}: ${text}`);
    }
    if (!answered) found.untried.push(name);
  }
  // A new operation is listed here until `fillShop` gives it an input that works.
  expect(found.untried).toEqual([]);
  expect([...found.leaks]).toEqual([]);
  expect(found.personal.size).toBeGreaterThan(35);
}, 120_000);

it("leaves a viewer the figures, and lists that can be paged and opened", async () => {
  const shop = await openShop();
  await fillShop(shop);
  const viewer = await addMember(shop.ctx, "viewer");
  const get = (path: string): Promise<Response> =>
    webOf(shop.ctx)("GET", `/api/v1${path}`, { cookie: viewer.cookie });
  const first = await listRecipients(viewer, { list: "all", limit: 1 });
  const second = await listRecipients(viewer, { list: "all", limit: 1, cursor: first.nextCursor });
  expect([...first.data, ...second.data]).toMatchObject([
    { id: expect.stringMatching(/^~\d+$/), email: "z•••@z•••.example" },
    { id: "ada", name: "Z•••", phone: "••• ••• 142" },
  ]);
  expect((await get(`/recipients/${first.data[0]?.id}`)).status).toBe(200);
  expect(await (await get("/campaigns/1")).json()).toEqual(await shop.api("GET", "/campaigns/1"));
  expect((await get("/campaigns.csv")).status).toBe(200);
  expect((await get("/recipients.csv")).status).toBe(403);
  await expect(listRecipients({ ...viewer, screen: undefined }, {})).rejects.toThrow("viewer");
});

it("revokes the keys of someone who becomes a viewer, since a key reads everything", async () => {
  const { ctx } = await openShop();
  const [owner, developer] = [await addMember(ctx, "owner"), await addMember(ctx, "developer")];
  const { token } = await createKey(developer, { name: "Reports", scopes: ["read"] });
  await changeRole(owner, { email: developer.email, role: "viewer" });
  expect(await authenticateKey(ctx, token)).toBeUndefined();
});

it("masks any address, however a provider quotes it", () => {
  const around = fc.constantFrom("<_>", "to=_,", "(_)", '"_"', "rfc822;_", "_: no such user", "'_'.");
  fc.assert(
    fc.property(fc.emailAddress(), around, (email, text) => {
      const masked = maskAddresses(text.replace("_", () => email));
      expect(masked).toMatch(/•••@.?•••/);
      expect(masked).not.toContain(email);
    }),
    { seed: 17 },
  );
  const plain = "550 5.1.1 at 2027-03-01T12:00:00.000Z for dlv_1a2b_3c, 1,200 of 20,000";
  expect(maskAddresses(plain)).toBe(plain);
});
