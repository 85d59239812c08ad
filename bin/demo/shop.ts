import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { stringify } from "csv-stringify/sync";
import { nameCommonDomains } from "#server/insight/analytics/domains.ts";
import { createApi } from "#server/api/http/app.ts";
import { uploadImport } from "#server/audience/imports/imports.ts";
import { runImport } from "#server/audience/imports/run.ts";
import { createKey } from "#server/workspace/keys/keys.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { nobody, type Role, rolePermissions } from "#server/workspace/access/permissions.ts";
import { sql } from "#server/platform/db/sql.ts";
import { actOnRecipients } from "#server/insight/privacy/bulk.ts";
import { putList } from "#server/audience/recipients/lists.ts";
import { putSegment } from "#server/audience/segments/segments.ts";
import { updateSettings } from "#server/workspace/settings/settings.ts";
import { prepareFirstOwner } from "#server/workspace/team/first-owner.ts";
import { acceptInvitation, invite } from "#server/sending/team-mail/invitations.ts";
import { updateBrand } from "#server/content/surroundings/brand.ts";
import { putCategory } from "#server/content/surroundings/categories.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import type { Lifetime } from "../runtime/lifetime.ts";
import type { Agenda } from "./agenda.ts";
import { type Application, applicationWith } from "./application.ts";
import { chance } from "./chance.ts";
import { ownerEmail } from "./isolation.ts";
import { customers, hasApp } from "./people.ts";
import { type Providers, startProviders } from "./providers.ts";
import type { Visit } from "./readers.ts";
import { site, templates } from "./templates.ts";

/** Larkspur, which sells things for the home. */
export interface Shop extends Application {
  ctx: Ctx;
  agenda: Agenda;
  providers: Providers;
  team: Record<"developer" | "marketer" | "support", ActorCtx>;
  apiKey: string;
  visit: Visit;
}

async function signedIn(ctx: Ctx, email: string): Promise<ActorCtx> {
  const { id, role } = await ctx.prisma.user.findUniqueOrThrow({ where: { email } });
  const permissions = rolePermissions[role as Role];
  return { ...ctx, actor: { via: "console", name: email, userId: id, permissions } };
}

async function hire(owner: ActorCtx, name: string, role: Role): Promise<ActorCtx> {
  const email = `${name.toLowerCase().replace(" ", ".")}@larkspur.example`;
  const token = new URL((await invite(owner, { email, role })).link).searchParams.get("token") ?? "";
  await acceptInvitation({ ...owner, actor: nobody }, { token, name, password: randomUUID() });
  return signedIn(owner, email);
}

export async function importRows(
  ctx: ActorCtx,
  fileName: string,
  list: string,
  rows: object[],
): Promise<void> {
  const file = Readable.from([Buffer.from(stringify(rows, { header: true }))]);
  await runImport(ctx, await uploadImport(ctx, { fileName, list }, file), new AbortController().signal);
}

async function addAudience(ctx: ActorCtx): Promise<void> {
  await putList(ctx, { key: "customers", name: "Customers" });
  await putList(ctx, { key: "newsletter", name: "Newsletter" });
  const rows = customers.map(({ attributes, ...fields }) => ({ ...fields, attributes }));
  await importRows(ctx, "customers.csv", "customers", rows);
  await actOnRecipients(ctx, {
    action: { type: "addToList", list: "newsletter" },
    ids: customers.map(({ id }) => id).filter((id) => chance(`newsletter ${id}`) < 0.12),
  });
  await ctx.db.query(sql`
    insert into belfry.devices (recipient_id, platform, token, registered_at)
    select id, 'fcm', 'demo-' || md5(external_id), created_at from belfry.recipients
    where external_id = any(${customers.filter(hasApp).map(({ id }) => id)})`);
  await nameCommonDomains(ctx);

  const segments = {
    gold: ["Gold customers", { field: "attributes.tier", op: "eq", value: "gold" }],
    regulars: ["Three orders or more", { field: "attributes.orders", op: "gte", value: 3 }],
    clickers: ["Clicked in the last 30 days", { field: "clicked", op: "withinDays", value: 30 }],
    "in-germany-or-france": ["Germany and France", { field: "locale", op: "in", value: ["de", "fr"] }],
  } as const;
  for (const [key, [name, condition]] of Object.entries(segments)) {
    const all = [{ field: "list", op: "eq", value: "customers" }, condition];
    await putSegment(ctx, putSegment.input.parse({ key, name, filter: { all } }));
  }
}

/** Sets the workspace up as its team would have, a month ago. */
export async function openShop(
  ctx: Ctx,
  agenda: Agenda,
  allowPort: (port: number) => void,
  lifetime: Lifetime,
): Promise<Shop> {
  await ctx.db.query(sql`select belfry.ensure_partitions(${ctx.clock.now()}, now())`);
  await prepareFirstOwner(ctx);
  const owner = await signedIn(ctx, ownerEmail);
  const [developer, marketer, support] = await Promise.all([
    hire(owner, "Dev Anand", "developer"),
    hire(owner, "Marta Lind", "marketer"),
    hire(owner, "Sunny Park", "support"),
    owner.prisma.user.updateMany({ where: { email: ownerEmail }, data: { name: "Demo visitor" } }),
  ]);
  await updateSettings(owner, {
    timeZone: "Europe/London",
    defaultCountry: "GB",
    sms: { dailyBudget: 20_000 },
  });
  await updateBrand(owner, {
    name: "Larkspur",
    websiteUrl: site,
    accentColor: "#2f6f62",
    postalAddress: "1 Example Street, London",
  });
  await putCategory(developer, { key: "stock-alerts", name: "Stock alerts", kind: "ordinary" });
  for (const [key, definition] of Object.entries(templates))
    await putTemplate(developer, { key, ...definition } as Parameters<typeof putTemplate>[1]);
  await addAudience(marketer);

  const { request: visit } = createApi(ctx);
  const { token: apiKey } = await createKey(developer, {
    name: "Web shop",
    scopes: [...developer.actor.permissions],
  });
  await createKey(developer, { name: "Reporting", scopes: ["read"] });
  return {
    ctx,
    agenda,
    apiKey,
    visit,
    team: { developer, marketer, support },
    providers: await startProviders(owner, { agenda, visit }, allowPort, lifetime),
    ...applicationWith(apiKey, visit),
  };
}
