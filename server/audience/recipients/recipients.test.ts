import fc from "fast-check";
import { expect } from "vitest";
import { BelfryError } from "#server/platform/base/errors.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { TestCtx } from "#server/platform/runtime/testing.ts";
import { getPreferences, updatePreferences } from "../consent/preferences.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { deleteRecipient } from "#server/insight/privacy/erase.ts";
import { addDevice, listDevices } from "./devices.ts";
import type { Change } from "../people/matching.ts";
import { addRecipient, getRecipient, putRecipient } from "./recipients.ts";
import { type RecipientRef, resolveRecipients } from "./resolve.ts";
import { saveRecipients } from "./save.ts";
import { it } from "../testing.ts";

const resolve = (ctx: TestCtx, refs: RecipientRef[]): Promise<(number | BelfryError)[]> =>
  ctx.db.transaction((tx) => resolveRecipients(ctx, tx, refs));

const save = (ctx: TestCtx, changes: Change[]): Promise<unknown> =>
  ctx.db.transaction((tx) => saveRecipients(ctx, tx, changes));

const everyone = (ctx: TestCtx): Promise<unknown[]> =>
  ctx.db.query(
    sql`select external_id, guest, email, phone, name, attributes from belfry.recipients order by id`,
  );

it("merges, clears on null, and writes nothing when nothing is new", async ({ ctx }) => {
  await putRecipient(ctx, {
    id: "u1",
    email: " Ada@Example.COM",
    name: "Ada",
    locale: "en_gb",
    attributes: { plan: "pro", seats: 3 },
  });
  const changed = await putRecipient(ctx, {
    id: "u1",
    name: null,
    attributes: { seats: null, city: "Bath" },
  });
  expect(changed).toMatchObject({ email: "ada@example.com", name: null, locale: "en-GB" });
  expect(changed.attributes).toEqual({ plan: "pro", city: "Bath" });

  ctx.clock.advance({ hours: 1 });
  expect(await putRecipient(ctx, { id: "u1", attributes: { plan: "pro" } })).toEqual(changed);
  expect((await putRecipient(ctx, { id: "u1", attributes: null })).attributes).toEqual({});
});

it("reads a national number only once the workspace has a country", async ({ ctx }) => {
  const given = { id: "u1", phone: "020 7946 0958" };
  await expect(putRecipient(ctx, given)).rejects.toMatchObject({ details: [{ field: "phone" }] });
  await updateSettings(ctx, { defaultCountry: "gb" });
  expect((await putRecipient(ctx, given)).phone).toBe("+442079460958");
});

it("lets a new id adopt an imported person or a guest, but not another id", async ({ ctx }) => {
  await save(ctx, [{ email: "ada@example.com", name: "Ada" }]);
  await resolve(ctx, [{ email: "guest@example.com" }]);
  expect((await getRecipient(ctx, { id: "~1" })).id).toBe("~1");

  expect(await putRecipient(ctx, { id: "u1", email: "ADA@example.com" })).toMatchObject({ name: "Ada" });
  expect(await putRecipient(ctx, { id: "u2", email: "ada@example.com" })).toMatchObject({ name: null });
  await putRecipient(ctx, { id: "u3", email: "guest@example.com" });
  expect(await getRecipient(ctx, { id: "~1" })).toMatchObject({ id: "u1" });
  expect(await getRecipient(ctx, { id: "~2" })).toMatchObject({ id: "u3", guest: false });
  await expect(putRecipient(ctx, { id: "~99" })).rejects.toMatchObject({ code: "not_found" });
});

it("keeps apart two people who share only a phone number", async ({ ctx }) => {
  const phone = "+442079460958";
  await save(ctx, [{ phone }, { phone, email: "a@example.com" }, { phone, email: "b@example.com" }]);
  expect(await everyone(ctx)).toMatchObject([{ email: "a@example.com" }, { email: "b@example.com" }]);
});

it("fails only the bad reference of a batch", async ({ ctx }) => {
  const results = await resolve(ctx, [
    "u1",
    "nobody",
    { id: "u1", name: "Ada" },
    { id: "u2", phone: "12" },
    { email: "guest@example.com" },
    { email: "guest@example.com", name: "Grace" },
  ]);
  const outcomes = results.map((result) =>
    result instanceof BelfryError ? result.details?.[0]?.field : result,
  );
  expect(outcomes).toEqual([1, "to", 1, "to.phone", 2, 2]);
});

it("never sends a guest's message to an address that the caller did not name", async ({ ctx }) => {
  await save(ctx, [{ email: "ada@example.com", phone: "+442079460958" }]);
  const [id] = await resolve(ctx, [{ email: "ada@example.com" }]);
  expect(await getRecipient(ctx, { id: `~${Number(id)}` })).toMatchObject({ guest: true, phone: null });
});

it("makes one person of racing calls, and loses none of their attributes", async ({ ctx }) => {
  await save(ctx, [{ email: "ada@example.com" }]);
  const keys = Array.from({ length: 8 }, (_, index) => `k${index}`);
  await Promise.all(
    keys.flatMap((key) => [
      putRecipient(ctx, { id: "new", attributes: { [key]: 1 } }),
      putRecipient(ctx, { id: "adopter", email: "ada@example.com", attributes: { [key]: 1 } }),
      resolve(ctx, [{ email: "guest@example.com" }]),
    ]),
  );
  expect(await everyone(ctx)).toHaveLength(3);
  for (const id of ["new", "adopter"]) {
    expect(Object.keys((await getRecipient(ctx, { id })).attributes).toSorted()).toEqual(keys);
  }
});

it("gives a batch the result of its changes made one by one", async ({ ctx }) => {
  const change = fc.record(
    {
      id: fc.constantFrom("u1", "u2"),
      email: fc.constantFrom("a@example.com", "b@example.com", null),
      phone: fc.constantFrom("+442079460958", "+442079460959"),
      name: fc.constantFrom("Ada", "Grace", null),
      attributes: fc.dictionary(fc.constantFrom("x", "y"), fc.constantFrom(1, 2, null)),
    },
    { requiredKeys: [] },
  );
  const outcome = async (batches: Change[][]): Promise<unknown[]> => {
    await ctx.db.query(sql`delete from belfry.recipients`);
    for (const batch of batches) await save(ctx, batch);
    return everyone(ctx);
  };
  await fc.assert(
    fc.asyncProperty(fc.array(change, { minLength: 2, maxLength: 8 }), async (changes) => {
      expect(await outcome([changes])).toEqual(await outcome(changes.map((one) => [one])));
    }),
    { seed: 1, numRuns: 40 },
  );
});

it("keeps someone out of marketing through a twin, a change of address and deletion", async ({ ctx }) => {
  const allMarketing = async (id: string): Promise<unknown> =>
    (await getPreferences(ctx, { id })).allMarketing;
  await putRecipient(ctx, { id: "u1", email: "old@example.com" });
  await putRecipient(ctx, { id: "twin", email: "old@example.com" });
  await updatePreferences(ctx, { id: "twin", allMarketing: false });
  await putRecipient(ctx, { id: "u1", email: null });
  await putRecipient(ctx, { id: "u1", email: "new@example.com" });
  expect(await allMarketing("u1")).toBe(false);

  await deleteRecipient(ctx, { id: "u1" });
  await expect(getRecipient(ctx, { id: "u1" })).rejects.toMatchObject({ code: "not_found" });
  await putRecipient(ctx, { id: "again", email: "new@example.com" });
  expect(await allMarketing("again")).toBe(false);
});

it("moves a token to its latest owner, under a new id", async ({ ctx }) => {
  await resolve(ctx, [{ id: "u1" }, { id: "u2" }]);
  const first = await addDevice(ctx, { id: "u1", platform: "fcm", token: "t" });
  expect((await addDevice(ctx, { id: "u1", platform: "fcm", token: "t" })).id).toBe(first.id);
  const moved = await addDevice(ctx, { id: "u2", platform: "fcm", token: "t" });
  expect(moved.id).not.toBe(first.id);
  expect((await listDevices(ctx, { id: "u1" })).data).toEqual([]);
  expect((await listDevices(ctx, { id: "u2" })).data).toEqual([moved]);
});

it("lets a send to an imported person's address add to their attributes, and change none", async ({
  ctx,
}) => {
  const email = "ada@example.com";
  await save(ctx, [{ email, attributes: { plan: "pro", city: "Bath" } }]);
  await save(ctx, [{ email, guest: true, attributes: { plan: "free", city: null, team: "Bells" } }]);
  await save(ctx, [{ email, guest: true, attributes: null }]);
  const { attributes } = await getRecipient(ctx, { id: "~1" });
  expect(attributes).toEqual({ plan: "pro", city: "Bath", team: "Bells" });
});

it("with createOnly changes nobody who is known, but takes in a guest", async ({ ctx }) => {
  await addRecipient(ctx, { email: "ada@example.com", phone: "+447700900123", name: "Ada" });
  await putRecipient(ctx, { id: "u1", email: "bo@example.com", name: "Bo" });
  await resolve(ctx, [{ email: "guest@example.com" }]);
  const before = await everyone(ctx);
  const eve = { name: "Eve", createOnly: true };
  const attempts = [
    ["email", () => addRecipient(ctx, { ...eve, email: " ADA@example.com" })],
    ["phone", () => addRecipient(ctx, { ...eve, phone: "+44 7700 900123" })],
    ["email", () => putRecipient(ctx, { ...eve, id: "u2", email: "ada@example.com" })],
    ["id", () => putRecipient(ctx, { ...eve, id: "u1" })],
  ] as const;
  for (const [field, attempt] of attempts)
    await expect(attempt()).rejects.toMatchObject({ code: "conflict", details: [{ field }] });
  expect(await everyone(ctx)).toEqual(before);

  expect(await addRecipient(ctx, { ...eve, email: "guest@example.com" })).toMatchObject({
    name: "Eve",
    guest: false,
  });
  await addRecipient(ctx, { ...eve, email: "eve@example.com" });
  expect(await everyone(ctx)).toHaveLength(before.length + 1);
});

it("saves a batch in order, and refuses each bad item alone", async ({ api }) => {
  const put = (recipients: unknown[]): ReturnType<typeof api> =>
    api("POST", "/api/v1/recipients/batch", { recipients });
  const refused = (field: string): object => ({ error: { code: "invalid", details: [{ field }] } });
  const { body } = await put([
    { id: "batch", email: " Ada@Example.com ", attributes: { plan: "free" } },
    { id: "u_2", email: "nonsense" },
    { id: "u_3", phone: "12" },
    { name: "Nobody" },
    { id: "batch", attributes: { seats: 2 } },
    { email: "ada@example.com", name: "Ada" },
  ]);
  const [created, updated] = [true, false].map((isNew) => ({ id: "batch", created: isNew }));
  expect(body.data).toMatchObject([
    created,
    refused("email"),
    refused("phone"),
    refused(""),
    updated,
    updated,
  ]);
  expect((await api("GET", "/api/v1/recipients/batch")).body).toMatchObject({
    email: "ada@example.com",
    name: "Ada",
    attributes: { plan: "free", seats: 2 },
  });

  const many = Array.from({ length: 1001 }, (_, n) => ({ id: `p${n}` }));
  expect((await put(many)).body.error.message).toContain("at most 1,000");
  // Opposite orders must not deadlock, or make anyone twice.
  const racing = await Promise.all([put(many.slice(1)), put(many.slice(1).toReversed())]);
  expect(racing.flatMap((answer) => answer.body.data).filter((item) => item.created)).toHaveLength(1000);
});
