import { html } from "hono/html";
import { DateTime } from "luxon";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { RestContext } from "#server/workspace/requests/route.ts";
import { sql } from "#server/platform/db/sql.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import { changePreferences, changeTimeZone } from "#server/audience/consent/change.ts";
import { askForLink } from "#server/sending/subscriptions/link-request.ts";
import {
  type CurrentPreferences,
  offeredChannels,
  readPreferences,
} from "#server/audience/consent/preferences.ts";
import { changesMoreThanMarketing, type Form, formFor, readSubmission } from "./form.ts";
import { respond } from "./frame.ts";
import { readRecentMessages } from "./recent.ts";
import {
  type Centre,
  channelsSection,
  leaveForm,
  leaveSection,
  lessSection,
  otherChoicesSection,
  quietSection,
  recentSection,
  topicsSection,
} from "./sections.ts";
import { maskedAddresses, openVisit, respondNobody, type Visit, type Visitor } from "./visit.ts";
import { offerDeviceZone } from "./zones.ts";

type Choices = Pick<Centre, "visitor" | "now" | "form" | "categories"> & { preferences: CurrentPreferences };

async function readChoices({ c, settings }: Visit, visitor: Visitor): Promise<Choices> {
  const { db, clock } = c.var.ctx;
  const [preferences, categories] = await Promise.all([readPreferences(db, visitor.id), readCategories(db)]);
  const now = DateTime.fromJSDate(clock.now(), { zone: visitor.timeZone ?? settings.timeZone });
  return { visitor, preferences, categories, now, form: formFor(preferences, categories, now) };
}

async function readReach(
  { db }: Ctx,
  { visitor, preferences }: Choices,
): Promise<Pick<Centre, "channels" | "suppressions">> {
  const [channels, suppressions] = await Promise.all([
    offeredChannels(db, visitor.id, preferences),
    db.query<Centre["suppressions"][number]>(sql`
      select channel, reason from belfry.suppressions where address in (${visitor.email}, ${visitor.phone})`),
  ]);
  return { channels, suppressions };
}

async function respondCentre(visit: Visit, choices: Choices, form: Form, refused = false): Promise<Response> {
  const { c, brand, language, words, marketingOnly } = visit;
  const { visitor, preferences, categories, now } = choices;
  const [reach, recent] = await Promise.all([
    readReach(c.var.ctx, choices),
    marketingOnly ? [] : readRecentMessages(c.var.ctx, visitor.id, categories),
  ]);
  const centre: Centre = { ...visit, ...choices, ...reach, recent, form };
  const failed = form.errors.size > 0;
  const pausedUntil = new Date(preferences.pausedUntil ?? 0);
  // Most people come for less marketing. The switches that would also cost them their receipts are last.
  const body = html`<div class="lead">
      <h1>${words.title}</h1>
      ${maskedAddresses(visitor)}
      <p>${words.intro}</p>
    </div>
    ${failed && html`<p class="notice bad" role="alert">${words.notSaved}</p>`}
    ${refused && html`<p class="notice bad" role="alert">${words.more.refused}</p>`}
    ${c.req.query("asked") && html`<p class="notice" role="status">${words.more.asked}</p>`}
    ${!failed && c.req.query("saved") && html`<p class="notice" role="status">${words.saved}</p>`}
    <form class="stack" method="post" action="${visit.href("p")}" autocomplete="off" novalidate>
      ${!visitor.hasLeft && lessSection(centre, pausedUntil > now.toJSDate() ? pausedUntil : undefined)}
      ${leaveSection(centre)} ${topicsSection(centre)} ${!marketingOnly && quietSection(centre)}
      ${!marketingOnly && centre.channels.length > 0 && channelsSection(centre)}
      <div class="save"><button class="primary">${words.save}</button></div>
    </form>
    ${leaveForm(centre)} ${marketingOnly ? otherChoicesSection(visit) : recentSection(centre)}`;
  const script = visitor.timeZone === null && !failed && !marketingOnly ? offerDeviceZone : undefined;
  const status = refused ? 403 : failed ? 422 : 200;
  return respond(c, { brand, language, title: words.title, body, script, wide: true, status });
}

export async function showCentre(c: RestContext): Promise<Response> {
  const visit = await openVisit(c);
  if (!visit.visitor) return respondNobody(visit);
  const choices = await readChoices(visit, visit.visitor);
  return respondCentre(visit, choices, choices.form);
}

export async function postCentre(c: RestContext, posted: URLSearchParams): Promise<Response> {
  const { ctx } = c.var;
  const visit = await openVisit(c);
  if (!visit.visitor) return respondNobody(visit);
  const choices = await readChoices(visit, visit.visitor);
  const { form, patch, timeZone } = readSubmission(posted, choices.form, choices.categories, choices.now);
  if (visit.marketingOnly && changesMoreThanMarketing(form, choices.categories))
    return respondCentre(visit, choices, choices.form, true);
  if (form.errors.size > 0) return respondCentre(visit, choices, form);

  const { id } = visit.visitor;
  await ctx.db.transaction(async (tx) => {
    await changePreferences(ctx, tx, id, patch, "preference_centre");
    if (timeZone) await changeTimeZone(ctx, tx, id, timeZone, "preference_centre");
  });
  return c.redirect(visit.href("p", { query: { saved: "1" } }), 303);
}

/** Whoever asks may be a stranger, so the answer is the same whether or not anything is sent. */
export async function postLinkRequest(c: RestContext): Promise<Response> {
  const visit = await openVisit(c);
  if (!visit.visitor) return respondNobody(visit);
  await askForLink(c.var.ctx, visit.visitor.id);
  return c.redirect(visit.href("p", { query: { asked: "1" } }), 303);
}
