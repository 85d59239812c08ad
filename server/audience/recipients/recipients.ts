import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, notFound } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { answerOf, createOnlySchema, errorSchema } from "#server/platform/text/schemas.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import { findPerson, recipientAudit } from "../people/audit.ts";
import { deviceSchema, readDevices } from "./devices.ts";
import { type Recipient, recipientFields, recipientSchema } from "../people/fields.ts";
import { publicRecipientId, recipientIdSchema, requireRecipientId } from "../people/identity.ts";
import type { Change, Person, Saved } from "../people/matching.ts";
import { membershipSchema, readMemberships } from "./memberships.ts";
import { saveTypedRecipients } from "./save.ts";
import { itemsSchema, mapValid, parseItems } from "#server/workspace/access/items.ts";
import { refuseItem } from "#server/workspace/requests/refusal-log.ts";

export interface RecipientRow extends Person {
  createdAt: Date;
  updatedAt: Date;
}

/** Of `belfry.recipients r`. */
export const recipientColumns = sql`r.id, r.external_id, r.guest, r.email, r.phone, r.name, r.locale,
  r.time_zone, r.attributes, r.created_at, r.updated_at`;

export function presentRecipient(row: RecipientRow): Recipient {
  return answerOf(recipientSchema, { ...row, id: publicRecipientId(row) });
}

export async function readRecipient(db: Queryable, id: number): Promise<Recipient> {
  const [row] = await db.query<RecipientRow>(
    sql`select ${recipientColumns} from belfry.recipients r where id = ${id}`,
  );
  if (!row) throw notFound("recipient", publicRecipientId({ id, externalId: null }));
  return presentRecipient(row);
}

function alreadyKnown(known: Recipient, { id, email }: Change): BelfryError {
  const field = known.id === id ? "id" : email && known.email === email ? "email" : "phone";
  const what = { id: "id", email: "address", phone: "number" }[field];
  const message = `Another recipient has this ${what}: ${known.name ?? known.id}. To change them, edit that recipient.`;
  return new BelfryError("conflict", message, [{ field, message }]);
}

function saveOne(ctx: Ctx, { createOnly, ...change }: Change & { createOnly?: boolean }): Promise<Recipient> {
  return ctx.db.transaction(async (tx) => {
    async function save(): Promise<Saved> {
      const saved = only(await saveTypedRecipients(ctx, tx, [change]));
      if (saved instanceof BelfryError) throw saved;
      return saved;
    }
    if (createOnly) await tx.query(sql`savepoint create_only`);
    const { person, created } = await save();
    if (createOnly && !created) {
      // The save found whom it would change. A guest is nobody's record yet, and may become this recipient.
      await tx.query(sql`rollback to create_only`);
      const known = await readRecipient(tx, person.id);
      if (!known.guest) throw alreadyKnown(known, change);
      return readRecipient(tx, (await save()).person.id);
    }
    return readRecipient(tx, person.id);
  });
}

export const putRecipient = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: recipientIdSchema, ...recipientFields, createOnly: createOnlySchema }),
  output: recipientSchema,
  audit: recipientAudit("saved"),
  revision: revisionOf({
    what: "this recipient",
    fields: (patch: { id: string }) => Object.keys(patch).filter((name) => name !== "id"),
    lock: async (tx, { id }: { id: string }) =>
      tx.query<object>(sql`
        select email, phone, name, locale, time_zone, attributes from belfry.recipients
        where id = ${await requireRecipientId(tx, id)} for no key update`),
  }),
  run: saveOne,
});

/** For someone with no id. As in an import, a known address means the person who has it. */
export const addRecipient = operation({
  permission: "recipients:write",
  input: z
    .strictObject({ ...recipientFields, createOnly: createOnlySchema })
    .refine(({ email, phone }) => email ?? phone, {
      path: ["email"],
      error: "Give an email address or a phone number.",
    }),
  output: recipientSchema,
  audit: {
    action: "recipient.added",
    subject: (_input, saved) => saved?.id,
    details: ({ createOnly: _asked, ...given }) => given,
    person: findPerson,
    routineViaApi: true,
  },
  run: saveOne,
});

export const batchRecipientSchema = z
  .strictObject({
    id: recipientIdSchema.optional().describe("Left out, a known address means the person who has it."),
    ...recipientFields,
  })
  .refine(({ id, email, phone }) => id ?? email ?? phone, "Give an id, an email address or a phone number.");

export const putRecipients = operation({
  permission: "recipients:write",
  input: itemsSchema("recipients", "BatchRecipient"),
  output: z.object({
    data: z
      .array(z.union([z.object({ id: z.string(), created: z.boolean() }), errorSchema]))
      .describe("A result for each, in order."),
  }),
  audit: {
    action: "recipients.saved",
    details: ({ recipients }) => ({ count: recipients.length }),
    routineViaApi: true,
  },
  run(ctx, { recipients }) {
    const items = parseItems(batchRecipientSchema, recipients);
    return ctx.db.transaction(async (tx) => {
      const results = await mapValid(items, (changes) => saveTypedRecipients(ctx, tx, changes));
      const data = results.map((result, index) =>
        result instanceof BelfryError
          ? refuseItem(ctx, "/recipients/batch", result, recipients, index)
          : { id: publicRecipientId(result.person), created: result.created },
      );
      return { data };
    });
  },
});

export const profileSchema = recipientSchema.extend({
  lists: z.array(membershipSchema.extend({ key: z.string(), name: z.string() })),
  devices: z.array(deviceSchema),
});

export async function readProfile(db: Queryable, id: number): Promise<z.output<typeof profileSchema>> {
  const [recipient, lists, devices] = await Promise.all([
    readRecipient(db, id),
    readMemberships(db, id),
    readDevices(db, id),
  ]);
  return { ...recipient, lists, devices };
}

export const getRecipient = operation({
  permission: "read",
  input: z.strictObject({ id: recipientIdSchema }),
  output: profileSchema,
  run: async (ctx, { id }) => readProfile(ctx.db, await requireRecipientId(ctx.db, id)),
});

/** The attributes of the newest recipients, the commonest first. */
export async function recentAttributes(db: Queryable): Promise<string[]> {
  const rows = await db.query<{ key: string }>(sql`
    select key from (select attributes from belfry.recipients order by id desc limit 1000) newest,
      jsonb_object_keys(attributes) as key
    group by key order by count(*) desc, key limit 200`);
  return rows.map(({ key }) => key);
}
