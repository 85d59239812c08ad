import { html } from "hono/html";
import type { DateTime } from "luxon";
import type { SuppressionReason } from "#server/audience/consent/consent.ts";
import { type Channel, channelDefinitions, contactFieldOf } from "#server/channels/registry.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { checkbox, inputField, selectField } from "./controls.ts";
import { cellField, channelField, type Form } from "./form.ts";
import type { Markup } from "./frame.ts";
import { languageOf } from "#server/content/languages/language.ts";
import { maskEmail, maskPhone } from "./mask.ts";
import type { RecentMessage } from "./recent.ts";
import type { Visit, Visitor } from "./visit.ts";
import type { Words } from "#server/content/languages/en.ts";
import { zoneChoices } from "./zones.ts";

/** All that the preference centre shows. */
export interface Centre extends Visit {
  visitor: Visitor;
  /** In the person's zone. */
  now: DateTime;
  form: Form;
  categories: Category[];
  /** Those that can reach this person. */
  channels: Channel[];
  suppressions: { channel: Channel; reason: SuppressionReason }[];
  recent: RecentMessage[];
}

const weeklyLimits = [1, 2, 3, 5, 7];

/** Which built-in category this is, for as long as it has its first name. */
function builtIn({ key, name }: Category, words: Words): keyof Words["categories"] | undefined {
  const untouched = name.toLowerCase() === key && Object.hasOwn(words.categories, key);
  return untouched ? (key as keyof Words["categories"]) : undefined;
}

function categoryName(category: Category, words: Words): string {
  const key = builtIn(category, words);
  return key ? words.categories[key] : category.name;
}

function categoryHint(category: Category, words: Words): string {
  const holdsReceipts = category.kind === "ordinary" && builtIn(category, words) === "transactional";
  return words.topics[holdsReceipts ? "receipts" : category.kind];
}

function heading({ title, hint }: { title: string; hint: string }): Markup {
  return html`<div>
    <h2>${title}</h2>
    <p class="hint">${hint}</p>
  </div>`;
}

/** The person's own region, so that a Briton reads "3 March" and an American "March 3". */
function localeOf({ visitor, settings, language }: Centre): string {
  return (
    [visitor.locale, settings.defaultLocale].find((locale) => languageOf(locale) === language) ?? language
  );
}

function topic({ words, language, form, channels, visitor }: Centre, category: Category): Markup {
  const { topics } = words;
  const id = `topic:${category.key}`;
  const left = category.kind === "marketing" && visitor.hasLeft;
  const about = html`<div>
    <bdi class="name" id="${id}">${categoryName(category, words)}</bdi>
    <span class="hint">${left ? topics.left : categoryHint(category, words)}</span>
  </div>`;
  if (category.kind === "required")
    return html`<div class="row">${about}<span class="badge">${topics.alwaysOn}</span></div>`;
  if (left) return html`<div class="row">${about}</div>`;
  const chips = channels.map(
    (channel) =>
      html`<label class="chip ${channel}"
        >${checkbox(form, cellField(category, channel), "box")}<span
          >${channelDefinitions[channel].labels[language]}</span
        ></label
      >`,
  );
  return html`<div class="row topic" role="group" aria-labelledby="${id}">
    ${about}
    <div class="chips">${chips}</div>
  </div>`;
}

export function topicsSection(centre: Centre): Markup {
  const order = { marketing: 0, ordinary: 1, required: 2 };
  const categories = centre.categories
    .filter(({ kind }) => kind === "marketing" || !centre.marketingOnly)
    .toSorted((one, other) => order[one.kind] - order[other.kind]);
  return html`<section class="card">
    ${heading(centre.words.topics)}
    <div class="rows">${categories.map((category) => topic(centre, category))}</div>
  </section>`;
}

function blockage({ words, suppressions }: Centre, channel: Channel): string | undefined {
  const reasons = suppressions.filter((row) => row.channel === channel).map((row) => row.reason);
  if (reasons.includes("hard_bounce") || reasons.includes("manual")) return words.ways.blocked;
  if (reasons.includes("sms_stop")) return words.ways.stopped;
  return reasons.includes("complaint") ? words.ways.complained : undefined;
}

export function channelsSection(centre: Centre): Markup {
  const { words, language, form } = centre;
  const { email, phone } = centre.visitor;
  const masked = { email: email && maskEmail(email), phone: phone && maskPhone(phone) };
  const rows = centre.channels.map((channel) => {
    const blocked = blockage(centre, channel);
    const field = contactFieldOf(channel);
    const address = field && masked[field];
    return html`<label class="row">
      <span>
        <span class="name">${channelDefinitions[channel].labels[language]}</span>
        ${address && html`<span class="hint"><span dir="ltr">${address}</span></span>`}
        <span class="error when-off" aria-hidden="true">${words.ways.off}</span>
        ${blocked && html`<span class="error">${blocked}</span>`}
      </span>
      ${checkbox(form, channelField(channel), "switch")}
    </label>`;
  });
  return html`<section class="card">
    ${heading(words.ways)}
    <div class="rows">${rows}</div>
  </section>`;
}

export function quietSection({ words: { quiet }, form, now }: Centre): Markup {
  const zone = {
    name: "timeZone",
    label: quiet.timeZone,
    error: form.errors.has("timeZone") && quiet.invalidZone,
  };
  return html`<section class="card">
    <h2>${quiet.title}</h2>
    <label class="row bare">
      <span><span class="name">${quiet.enable}</span><span class="hint">${quiet.hint}</span></span>
      ${checkbox(form, "quiet", "switch")}
    </label>
    <div class="fields">
      <div class="pair">
        ${inputField(form, { name: "from", label: quiet.from, error: false }, "time")}
        ${inputField(form, { name: "to", label: quiet.to, error: form.errors.has("quiet") && quiet.invalid }, "time")}
      </div>
      ${selectField(form, zone, zoneChoices(now.zone.name))}
    </div>
  </section>`;
}

export function lessSection(centre: Centre, pausedUntil: Date | undefined): Markup {
  const { form, now } = centre;
  const { less } = centre.words;
  const locale = localeOf(centre);
  const limits = [...new Set([...weeklyLimits, Number(form.shown.get("limit")) || 1])].toSorted(
    (a, b) => a - b,
  );
  const choices = limits.map((limit): [string, string] => [
    String(limit),
    less.atMost(limit.toLocaleString(locale)),
  ]);
  const day = pausedUntil?.toLocaleDateString(locale, { dateStyle: "long", timeZone: now.zone.name });
  const pause = {
    name: "pause",
    label: less.pause,
    hint: day ? less.pausedUntil(day) : less.pauseHint,
    error: form.errors.has("pause") && less.invalidPause,
  };
  const limit = {
    name: "limit",
    label: less.limit,
    hint: less.limitHint,
    error: form.errors.has("limit") && less.invalidLimit,
  };
  // Not every phone can empty a date field, so a pause has a box of its own to end it.
  return html`<section class="card">
    ${heading(less)}
    <div class="fields">
      <div class="stack">
        ${inputField(form, pause, "date", String(now.plus({ days: 1 }).toISODate()))}
        ${day && html`<label class="chip"><input type="checkbox" name="resume" />${less.resume}</label>`}
      </div>
      ${selectField(form, limit, [["", less.noLimit], ...choices])}
    </div>
  </section>`;
}

/** Its button belongs to `leaveForm`, so that it can stand among the choices and Enter still saves those. */
export function leaveSection({ words: { leave }, visitor }: Centre): Markup {
  const about = visitor.hasLeft ? { title: leave.done, hint: leave.doneHint } : leave;
  return html`<section class="card leave">
    <div class="row topic bare">
      ${heading(about)}
      <button form="leave">${visitor.hasLeft ? leave.rejoin : leave.confirm}</button>
    </div>
  </section>`;
}

export function leaveForm(centre: Centre): Markup {
  const query = { via: "preference_centre" };
  const action = centre.href("u", centre.visitor.hasLeft ? { action: "undo", query } : { query });
  return html`<form id="leave" method="post" action="${action}" hidden></form>`;
}

/** Stands in for all that a link from a message does not open. */
export function otherChoicesSection({ words: { more }, href }: Visit): Markup {
  return html`<form class="card" method="post" action="${href("p", { action: "link" })}">
    <div class="row topic bare">${heading(more)} <button>${more.ask}</button></div>
  </form>`;
}

export function recentSection(centre: Centre): Markup {
  const { words, language, now } = centre;
  const days = new Intl.DateTimeFormat(localeOf(centre), {
    day: "numeric",
    month: "short",
    timeZone: now.zone.name,
  });
  const rows = centre.recent.map(({ title, category, channels, sentAt }) => {
    const name = categoryName(category, words);
    const why = category.kind === "required" ? words.recent.required : words.recent[category.kind](name);
    return html`<li class="row">
      <div>
        <bdi class="name">${title || name}</bdi>
        <span class="hint"
          >${[...channels.map((channel) => channelDefinitions[channel].labels[language]), why].join(" · ")}</span
        >
      </div>
      <time class="hint" datetime="${sentAt.toISOString()}">${days.format(sentAt)}</time>
    </li>`;
  });
  return html`<section class="card">
    <h2>${words.recent.title}</h2>
    ${
      rows.length > 0
        ? html`<ul class="rows">
            ${rows}
          </ul>`
        : html`<p class="hint">${words.recent.none}</p>`
    }
  </section>`;
}
