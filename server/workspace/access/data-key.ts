// BELFRY_SECRET seals only the data key, which seals and signs all the rest. So a new secret changes one row,
// and every link, stored credential and keyed hash stays as it was.
import { randomBytes } from "node:crypto";
import { record } from "./audit-log.ts";
import { cannotStart } from "#server/platform/base/config.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { operator } from "./permissions.ts";
import { createSecrets } from "#server/platform/base/secrets.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

const wrongSecret =
  "BELFRY_SECRET is not the one that this database was set up with. Start with that one; or, to change it, " +
  "give the old one as BELFRY_PREVIOUS_SECRET. If it is lost, see `belfry forget-secret --help`.";

function sealWithSecret(ctx: Ctx, key = randomBytes(32).toString("base64url")): Buffer {
  return createSecrets(ctx.config.secret).seal(key);
}

function openWith(secret: string | undefined, sealed: Buffer): string | undefined {
  return secret && unlessThrows(() => createSecrets(secret).open(sealed) as string);
}

async function readKey(
  { config }: Ctx,
  db: Queryable,
): Promise<{ key: string; isStale: boolean } | undefined> {
  const [row] = await db.query<{ sealed: Buffer }>(sql`select sealed from belfry.data_key for update`);
  if (!row) return undefined;
  const current = openWith(config.secret, row.sealed);
  const key = current ?? openWith(config.previousSecret, row.sealed);
  if (!key) throw cannotStart(wrongSecret);
  return { key, isStale: !current };
}

/** The context with the installation's secrets, if it has any yet. It changes nothing. */
export async function withDataKey(ctx: Ctx): Promise<Ctx> {
  const found = await readKey(ctx, ctx.db);
  return found ? { ...ctx, secrets: createSecrets(found.key) } : ctx;
}

/** Makes the data key on the first start, and moves it to a new BELFRY_SECRET on the first start with one. */
export function prepareDataKey(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    await tx.query(
      sql`insert into belfry.data_key (sealed) values (${sealWithSecret(ctx)}) on conflict do nothing`,
    );
    const found = await readKey(ctx, tx);
    if (!found?.isStale) return;
    await tx.query(sql`update belfry.data_key set sealed = ${sealWithSecret(ctx, found.key)}`);
    await record({ ...ctx, actor: operator }, tx, { action: "secret.rotated" });
  });
}

/** For a secret that is lost, or was stolen with the database. What the old key sealed or signed is void. */
export function replaceDataKey(ctx: Ctx): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    await tx.query(sql`update belfry.data_key set sealed = ${sealWithSecret(ctx)}`);
    await tx.query(sql`update belfry.users set totp_secret = null, recovery_code_hashes = '{}'`);
    await tx.query(sql`delete from belfry.sessions`);
    await tx.query(sql`delete from belfry.sandbox_messages`);
    await tx.query(sql`delete from belfry.idempotency_keys`);
    await record({ ...ctx, actor: operator }, tx, { action: "secret.forgotten" });
  });
}
