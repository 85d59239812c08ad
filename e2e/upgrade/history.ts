// Uses a Belfry as the shop would, over 100 days, and leaves it with work of every kind in flight.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { decodeHTML } from "entities";
import pg from "pg";
import { dayMs, hourMs } from "#server/platform/time/durations.ts";
import { type Belfry, until } from "../belfry.ts";
import { query } from "../postgres.ts";
import type { BelfryProcess } from "../process.ts";
import { campaignFinished, draftCampaign } from "../workspace.ts";
import type { Facts, Links } from "./backups.ts";
import { callConsole } from "./console.ts";
import { addPeople, addProviders, addTeam, addTemplates, phone, readers, waitSeconds } from "./shop.ts";
import { type Message, savedPorts, type World } from "./world.ts";

export interface Installation {
  /** Started as `web`. */
  belfry: Belfry;
  world: World;
  checkout: string;
  /** The application's own database, whose outbox is relayed. */
  applicationUrl: string;
  /** Noon, in UTC, of the day of the backup. */
  noon: Date;
}

const jo = "jo+shop@example.com";
const order = (number: number): object => ({ order: number, note: "a&b c" });

async function restartAt({ belfry, world }: Installation, time: number): Promise<BelfryProcess> {
  await belfry.main.stop();
  world.setClock(new Date(time));
  Object.assign(belfry.env, world.env());
  await belfry.startAgain();
  return belfry.startWorker();
}

async function send({ api }: Belfry, template: string, to: string, more?: object): Promise<string> {
  return (await api<{ id: string }>("POST", "/notifications", { template, to, ...more })).id;
}

async function startCampaign(belfry: Belfry, title: string, list: string, more?: object): Promise<string> {
  const path = await draftCampaign(belfry, "news", list, { name: title, data: { title }, ...more });
  await belfry.api("POST", `${path}/start`, {});
  return path;
}

const arrival = (world: World, label: string): Promise<Message> =>
  until(`${label} has arrived`, async () =>
    (await world.messages()).find((one) => one.label.startsWith(label)),
  );

const someRow = (belfry: Belfry, from: string): Promise<unknown> =>
  until(`there is a row in ${from}`, async () => (await belfry.sql(`select from belfry.${from}`)).length > 0);

function linkIn({ html, label }: Message, path: string): string {
  const link = new RegExp(`https://belfry[^/"]+${path}[^"]+`).exec(html ?? "")?.[0];
  if (!link) throw new Error(`There is no link to ${path} in ${label}.`);
  return decodeHTML(link);
}

/** A day that retention will have dropped. Returns the address of an uploaded image. */
async function longAgo({ belfry }: Installation): Promise<string> {
  const worker = await belfry.startWorker();
  await belfry.api("PATCH", "/settings", { retentionDays: 365 });
  const image = await addTemplates(belfry);
  await addPeople(belfry);
  await campaignFinished(belfry, await startCampaign(belfry, "Opening", "friends"));
  await worker.stop();
  return image;
}

/** Mail that has been sent, some of which has been read. */
async function yesterday(
  installation: Installation,
): Promise<{ links: Omit<Links, "image" | "receipt">; newsletter: string }> {
  const { belfry, world, noon } = installation;
  const { api } = belfry;
  const worker = await restartAt(installation, noon.getTime() - dayMs + hourMs);
  await send(belfry, "invoice", "reader1");
  await someRow(belfry, "deliveries where campaign_id is null and state = 'sent'");
  await addProviders(belfry, world);
  const newsletter = await startCampaign(belfry, "Newsletter", "friends");
  await campaignFinished(belfry, newsletter);
  const schedule = { type: "recurring", every: "day", time: "12:00", oncePerPerson: true };
  await startCampaign(belfry, "Welcome", "newcomers", { schedule });

  await api("PUT", "/lists/club/members/reader4", {});
  const confirmation = await arrival(world, "reader4@example.com");
  await send(belfry, "invoice", "erased");
  await arrival(world, "erased@example.com");
  await send(belfry, "invoice", "jo");
  await world.providers.resend.report((await arrival(world, `${jo} by resend`)).received, "delivered");
  // Enough people for a second block of the search index, since an erasure removes the first.
  const rows = Array.from({ length: 50 }, (_, index) => `customer${index}@example.com,Customer\n`);
  await api("POST", "/imports?list=imported", `email,name\n${rows.join("")}not an address,Nobody\n`, {
    "content-type": "text/csv",
  });
  await someRow(belfry, "imports where state = 'done'");

  // A click sooner than this would be taken for a scanner's.
  await sleep(2500);
  const other = await arrival(world, "reader1@example.com by smtp: Newsletter");
  await world.visit(linkIn(other, "/t/c/"));
  await someRow(belfry, "campaign_links");
  const own = await arrival(world, `${jo} by smtp: Newsletter`);
  await api("PATCH", "/settings", { retentionDays: null });
  await worker.stop();
  const links = {
    click: linkIn(own, "/t/c/"),
    open: linkIn(own, "/t/o/"),
    unsubscribe: linkIn(own, "/u/"),
    preferences: linkIn(own, "/p/"),
    oneClick: /<(https:.+?)>/.exec(other.headers?.["list-unsubscribe"] ?? "")?.[1] ?? "",
    confirmation: linkIn(confirmation, "/confirm"),
  };
  return { links, newsletter };
}

/** Returns the campaigns' paths, and the messages that the paused one has yet to send. */
async function leaveCampaigns(
  { belfry, world }: Installation,
  sessions: [string, string],
  dueAt: Date,
): Promise<{ pausedCampaign: string; scheduledCampaign: string; unsent: string[] }> {
  const { api } = belfry;
  // So that one of its deliveries is held by the pause.
  world.providers.smtp.behave({ action: "fail", to: "reader2@example.com" });
  const pausedCampaign = await startCampaign(belfry, "Sale", "readers", { ratePerSecond: 5, burst: 1 });
  await arrival(world, "reader3@example.com by smtp: Sale");
  await api("POST", `${pausedCampaign}/pause`, {});

  await api("PATCH", "/settings", { approvalAbove: 2 });
  const plan = { name: "Tonight", data: { title: "Tonight" }, sendAt: dueAt };
  const scheduledCampaign = await draftCampaign(belfry, "news", "friends", plan);
  await api("POST", `${scheduledCampaign}/rehearse`, {});
  await someRow(belfry, "rehearsals where finished_at is not null");
  const id = scheduledCampaign.split("/").at(-1);
  await callConsole(world, sessions[0], "campaigns.requestApproval", { id });
  const { request } = await api<{ request: { id: string } }>("GET", `${scheduledCampaign}/approval`);
  await callConsole(world, sessions[1], "campaigns.approve", { id, requestId: request.id });
  await api("POST", `${scheduledCampaign}/start`, {});
  await api("PATCH", "/settings", { approvalAbove: 100 });

  await sleep(1000);
  const sent = (await world.messages()).map(({ label }) => label);
  const unsent = readers
    .map((one) => `${one}@example.com by smtp: Sale`)
    .filter((one) => !sent.includes(one));
  if (unsent.length === 0) throw new Error("The campaign ended before it was paused.");
  return { pausedCampaign, scheduledCampaign, unsent };
}

/** One message waits for each reason that there is. */
async function leaveWaiting({ belfry, world }: Installation, dueAt: Date): Promise<Facts["owed"]> {
  const { api } = belfry;
  const { smtp, ses, apns } = world.providers;
  const attachments = [{ filename: "receipt.txt", content: btoa("Paid in full.") }];
  const byEmail = { channels: ["email"] };
  await send(belfry, "receipt", "jo", { data: order(2), sendAt: dueAt, email: { attachments }, ...byEmail });
  for (const text of ["First!", "Second."]) await send(belfry, "comments", "jo", { data: { text } });
  for (const to of ["jo", "reader5"]) await send(belfry, "mention", to);
  await send(belfry, "news", "quiet", { data: { title: "Hush" } });
  await send(belfry, "receipt", "jo", { data: order(3), channels: ["sms"] });
  smtp.behave({ action: "fail", to: "retried@example.com" });
  await send(belfry, "receipt", "retried", { data: order(4), ...byEmail });
  ses.behave({ action: "refuseCredentials" });
  await send(belfry, "terms", "jo");
  apns.behave({ action: "refuseRecipient" });
  await send(belfry, "receipt", "apple", { data: order(5), channels: ["push"] });
  await api("POST", "/operations/pause", { provider: "sendgrid" });
  await send(belfry, "survey", "jo");
  for (const reason of ["escalation", "quiet_hours", "frequency_cap", "retrying"])
    await someRow(belfry, `deliveries where reason = '${reason}'`);
  await someRow(belfry, "alerts");
  return {
    atOnce: [`${jo} by sendgrid: A survey`],
    later: [
      `${jo} by smtp: Order 2`,
      `${jo} by smtp: 2 comments`,
      `${jo} by smtp: A mention`,
      "quiet@example.com by smtp: Hush",
      `${phone} by twilio: Order 3`,
    ],
    meanwhile: ["retried@example.com by smtp: Order 4", `${jo} by ses: New terms`],
  };
}

/** Kills the worker during two calls. Returns the path of the one that must never be repeated. */
async function crashWorker({ belfry, world }: Installation, worker: BelfryProcess): Promise<string> {
  const { smtp } = world.providers;
  // Counts are rolled up every 15 seconds, and those that follow must not be.
  await someRow(belfry, "tally_deltas");
  await until(
    "counts are rolled up",
    async () => (await belfry.sql("select from belfry.tally_deltas")).length === 0,
  );
  smtp.behave({ action: "hang", to: "hung@example.com" });
  smtp.behave({ action: "acceptThenHang", to: "doubted@example.com" });
  await send(belfry, "code", "hung", { data: { code: "481516" } });
  const id = await send(belfry, "news", "doubted", { data: { title: "Once" } });
  await until("both calls hang", () => smtp.hung() === 2);
  await someRow(belfry, "tally_deltas");
  await worker.kill();
  return `/notifications/${id}`;
}

/** What only a worker would take further. Returns the path of an import. */
async function leaveUntaken({ belfry }: Installation): Promise<string> {
  const { api } = belfry;
  await send(belfry, "receipt", "jo", { data: order(7), channels: ["email", "push"] });
  await belfry.sql("select belfry.notify('receipt', 'reader6', $1, 'order-8', $2)", [
    order(8),
    { channels: ["email"] },
  ]);
  await api("POST", "/recipients/reader5/inbox/read", {});
  await api("PUT", "/recipients/latecomer", { email: "latecomer@example.com" });
  await api("DELETE", "/recipients/erased");
  await belfry.request("POST", "/notifications", { template: "no-such-template", to: "jo" });
  await someRow(belfry, "refused_calls");
  const csv = "email,name\numa@example.com,Uma\nvic@example.com,Vic\n";
  const { id } = await api<{ id: string }>("POST", "/imports?list=imported", csv, {
    "content-type": "text/csv",
  });
  return `/imports/${id}`;
}

/** Kills the web process in the middle of a change, which a lock holds up. */
export async function crashWeb(belfry: Belfry): Promise<void> {
  const holder = new pg.Client(belfry.env.DATABASE_URL);
  await holder.connect();
  await holder.query("begin; lock belfry.segments in exclusive mode");
  const change = belfry.request("DELETE", "/segments/pros").catch(() => undefined);
  await someRow(belfry, "audit_intents");
  await belfry.main.kill();
  await holder.query(
    "select pg_terminate_backend(pid) from pg_stat_activity where pg_backend_pid() = any(pg_blocking_pids(pid))",
  );
  await Promise.all([change, holder.end()]);
}

export async function liveHistory(
  installation: Installation,
): Promise<Omit<Facts, "commit" | "migrations" | "takenAt" | "answers">> {
  const { belfry, world, noon, applicationUrl, checkout } = installation;
  const { api } = belfry;
  await query(applicationUrl, readFileSync(join(checkout, "prisma", "relay-outbox.sql"), "utf8"));
  const image = await longAgo(installation);
  const { links, newsletter } = await yesterday(installation);

  const worker = await restartAt(installation, noon.getTime());
  const dueAt = new Date(noon.getTime() + 3 * hourMs);
  await arrival(world, "reader3@example.com by smtp: Welcome");
  await someRow(belfry, "past_receipts");
  await api("PATCH", "/settings", {
    caps: [{ lane: "standard", channel: "sms", max: 1, windowSeconds: waitSeconds, onExceed: "defer" }],
    retry: { firstDelaySeconds: 3600, maxDelaySeconds: 3600 },
  });
  const { colleague, ...team } = await addTeam(belfry, world);
  world.application.isDown = true;
  const hook = { url: `http://127.0.0.1:${savedPorts.application}/hooks`, events: ["consent.changed"] };
  const { secret } = await api<{ secret: string }>("PUT", "/webhooks/shop", hook);
  await api("PATCH", "/recipients/reader7/preferences", { maxPerWeek: 9 });

  const keyed = { key: "order-1", body: { template: "receipt", to: "jo", data: order(1) } };
  const { id } = await api<{ id: string }>("POST", "/notifications", keyed.body, {
    "idempotency-key": keyed.key,
  });
  const { receiptUrl = "" } = await arrival(world, "jos-tablet");
  await arrival(world, phone);
  await query(applicationUrl, "select belfry.notify('invoice', 'reader2')");
  const { received } = await arrival(world, "reader2@example.com by resend");
  const { from, subject, tags } = JSON.parse(received.raw) as Record<string, unknown>;

  const { unsent, ...campaigns } = await leaveCampaigns(installation, [team.session, colleague], dueAt);
  const waiting = await leaveWaiting(installation, dueAt);
  const inDoubt = await crashWorker(installation, worker);
  const importPath = await leaveUntaken(installation);
  const { token } = await api<{ token: string }>("POST", "/recipients/jo/inbox/token", {
    expiresInSeconds: 86_400,
  });
  return {
    dueAt: dueAt.toISOString(),
    team,
    links: { ...links, image, receipt: receiptUrl },
    inboxToken: token,
    webhookSecret: secret,
    keyedSend: { ...keyed, id },
    unreported: {
      id: received.id,
      deliveryId: received.deliveryId,
      to: received.to,
      raw: JSON.stringify({ from, subject, tags }),
    },
    paths: { ...campaigns, newsletter, inDoubt, import: importPath },
    owed: {
      atOnce: [
        ...waiting.atOnce,
        `${jo} by smtp: Order 7`,
        "jos-tablet by gateway: Order 7",
        "reader6@example.com by smtp: Order 8",
      ],
      meanwhile: [...waiting.meanwhile, ...unsent, "hung@example.com by smtp: Your code"],
      later: [
        ...waiting.later,
        ...[jo, "reader1@example.com", "reader2@example.com"].map((to) => `${to} by smtp: Tonight`),
      ],
    },
  };
}
