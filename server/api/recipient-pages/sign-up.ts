import { randomUUID } from "node:crypto";
import { html, raw } from "hono/html";
import { honoClientAddress, subscriberOf } from "#server/platform/http/client-address.ts";
import { type Limit, takeAttempt } from "#server/workspace/access/rate-limits.ts";
import { addJob } from "#server/platform/runtime/queue.ts";
import type { RestContext } from "#server/workspace/requests/route.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { type Markup, type Page, respond } from "./frame.ts";
import { chooseLanguage, type Language, wordsByLanguage } from "#server/content/languages/language.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readBrand } from "#server/content/surroundings/brand.ts";
import { normalizeEmail } from "#server/channels/messages/addresses.ts";
import { acceptInvitation, openInvitation, signUpTask } from "#server/sending/subscriptions/confirmation.ts";
import type { Words } from "#server/content/languages/en.ts";
import type { List as ListRow } from "#server/platform/generated/client.ts";

const maxNameLength = 100;

interface Visit {
  language: Language;
  words: Words["signUp"];
  show: (title: string, content: Markup | string, status?: Page["status"]) => Response | Promise<Response>;
}

async function openVisit(c: RestContext, person?: string): Promise<Visit> {
  const { db } = c.var.ctx;
  const [{ defaultLocale }, brand] = await Promise.all([readSettings(db), readBrand(db)]);
  const language = chooseLanguage(c, { person, workspace: defaultLocale });
  return {
    language,
    words: wordsByLanguage[language].signUp,
    show(title, content, status) {
      const body = html`<div class="card">
        <h1><bdi>${title}</bdi></h1>
        ${content}
      </div>`;
      return respond(c, { brand, language, title, body, status });
    },
  };
}

const hint = (text: string): Markup => html`<p class="muted">${text}</p>`;

/** Only a double opt-in list has a form. Any other looks like no list at all. */
async function findList(c: RestContext): Promise<ListRow | null> {
  const key = keySchema.safeParse(c.req.param("key")).data;
  return key ? c.var.ctx.prisma.list.findFirst({ where: { key, doubleOptIn: true } }) : null;
}

function form(
  { words, language }: Visit,
  typed = { email: "", name: "" },
  problem?: "badEmail" | "tooMany",
): Markup {
  const invalid = problem === "badEmail";
  return html`${hint(words.intro)}
    ${problem === "tooMany" && html`<p class="notice bad" role="alert">${words.tooMany}</p>`}
    <form method="post" action="?lang=${language}" class="stack">
      <div class="field">
        <label for="email">${words.email}</label>
        <input
          id="email"
          name="email"
          type="email"
          dir="ltr"
          autocomplete="email"
          required
          value="${typed.email}"
          ${invalid && raw('aria-invalid="true" aria-describedby="problem" autofocus')}
        />
        ${invalid && html`<span id="problem" class="error">${words.badEmail}</span>`}
      </div>
      <div class="field">
        <label for="name">${words.name}</label>
        <input id="name" name="name" autocomplete="name" maxlength="${maxNameLength}" value="${typed.name}" />
      </div>
      <button class="primary">${words.subscribe}</button>
    </form>`;
}

const perVisitor: Limit = { name: "sign-up visitor", max: 20, minutes: 10 };

async function isWithinLimits(c: RestContext): Promise<boolean> {
  const { ctx } = c.var;
  return (await takeAttempt(ctx, ctx.db, perVisitor, subscriberOf(honoClientAddress(ctx.config, c)))) === 0;
}

export async function showSignUp(c: RestContext): Promise<Response> {
  const [visit, list] = await Promise.all([openVisit(c), findList(c)]);
  return list ? visit.show(list.name, form(visit)) : visit.show(visit.words.noForm, "", 404);
}

/** Never looks the address up, so neither its answer nor its timing can tell who is on the list. */
export async function postSignUp(c: RestContext): Promise<Response> {
  const { ctx } = c.var;
  const [visit, list] = await Promise.all([openVisit(c), findList(c)]);
  if (!list) return visit.show(visit.words.noForm, "", 404);
  const fields = new URLSearchParams(await c.req.text());
  const name = (fields.get("name") ?? "").replaceAll(/[\s\p{Cc}]+/gu, " ").trim();
  const typed = { email: fields.get("email") ?? "", name: Array.from(name).slice(0, maxNameLength).join("") };
  const email = normalizeEmail(typed.email);
  if (!email) return visit.show(list.name, form(visit, typed, "badEmail"), 422);
  if (!(await isWithinLimits(c))) {
    c.header("Retry-After", "600");
    return visit.show(list.name, form(visit, typed, "tooMany"), 429);
  }
  const payload = { listId: list.id, email, name: typed.name || undefined, locale: visit.language };
  await addJob(ctx, ctx.db, { task: signUpTask, key: randomUUID(), payload });
  return visit.show(visit.words.sent, hint(visit.words.sentHint));
}

/** A GET only asks, because scanners follow links. */
export async function serveConfirmation(c: RestContext): Promise<Response> {
  const invitation = await openInvitation(c.var.ctx, c.req.param("token") ?? "");
  const { words, show } = await openVisit(c, invitation?.locale);
  if (!invitation) return show(words.expired, hint(words.expiredHint), 404);
  const listName = html`<p class="name"><bdi>${invitation.listName}</bdi></p>`;
  const { allMarketing, categories, channels } = invitation.withdrawals;
  const notes = [(allMarketing ?? categories) && words.rejoins, channels && words.turnsEmailOn].flatMap(
    (note) => (note ? hint(note) : []),
  );
  if (c.req.method === "POST") await acceptInvitation(c.var.ctx, invitation);
  else if (!invitation.subscribed || notes.length > 0) {
    const question = html`${listName}${notes}
      <form method="post"><button class="primary">${words.subscribe}</button></form>`;
    return show(words.confirm, question);
  }
  return show(words.confirmed, html`${listName}${hint(words.confirmedHint)}`);
}
