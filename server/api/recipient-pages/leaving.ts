import { html } from "hono/html";
import type { RestContext } from "#server/workspace/requests/route.ts";
import type { ConsentSource } from "#server/audience/consent/consent.ts";
import { undoUnsubscribe, unsubscribe } from "#server/audience/consent/leave.ts";
import { type Markup, respond } from "./frame.ts";
import { maskedAddresses, openVisit, respondNobody, type Visit } from "./visit.ts";

const tick = html`<svg
  class="mark"
  viewBox="0 0 24 24"
  fill="none"
  stroke="currentColor"
  stroke-width="2.5"
  aria-hidden="true"
>
  <path d="M4 12.5l5.5 5.5L20 7" stroke-linecap="round" stroke-linejoin="round" />
</svg>`;

/** Our own forms say where they are. Any other POST is a mail app's, whatever its body. */
function sourceOf(c: RestContext): ConsentSource {
  const via = c.req.query("via");
  return via === "preference_centre" || via === "unsubscribe_link" ? via : "one_click";
}

function respondCard(
  visit: Visit,
  card: { mark?: Markup; title: string; hint: string; actions: Markup },
): Response | Promise<Response> {
  const { c, visitor, brand, language } = visit;
  if (!visitor) return respondNobody(visit);
  const body = html`<div class="card">
    ${card.mark}
    <div class="lead">
      <h1>${card.title}</h1>
      ${maskedAddresses(visitor)}
    </div>
    <p>${card.hint}</p>
    ${card.actions}
  </div>`;
  return respond(c, { brand, language, title: card.title, body, path: `/u/${c.req.param("token")}` });
}

function respondLeft(visit: Visit, via: ConsentSource): Response | Promise<Response> {
  const { leave } = visit.words;
  const actions = html`<form method="post" action="${visit.href("u", { action: "undo", query: { via } })}">
      <button>${leave.undo}</button>
    </form>
    <a href="${visit.href("p")}">${leave.manage}</a>`;
  return respondCard(visit, { mark: tick, title: leave.done, hint: leave.doneHint, actions });
}

/** Only asks, because scanners follow links. */
export async function showUnsubscribe(c: RestContext): Promise<Response> {
  const visit = await openVisit(c);
  if (visit.visitor?.hasLeft) return respondLeft(visit, "unsubscribe_link");
  const { leave } = visit.words;
  const actions = html`<form
      method="post"
      action="${visit.href("u", { query: { via: "unsubscribe_link" } })}"
    >
      <button class="primary">${leave.confirm}</button>
    </form>
    <a href="${visit.href("p")}">${leave.instead}</a>`;
  return respondCard(visit, { title: leave.question, hint: leave.hint, actions });
}

/** Also the address of RFC 8058, which forbids a redirect. */
export async function postUnsubscribe(c: RestContext): Promise<Response> {
  const visit = await openVisit(c);
  const source = sourceOf(c);
  if (visit.holder) await unsubscribe(c.var.ctx, visit.holder, source);
  return respondLeft(visit, source === "one_click" ? "unsubscribe_link" : source);
}

export async function postUndo(c: RestContext): Promise<Response> {
  const visit = await openVisit(c);
  if (!visit.holder || !visit.visitor) return respondNobody(visit);
  const fromCentre = sourceOf(c) === "preference_centre";
  await undoUnsubscribe(c.var.ctx, visit.holder, fromCentre ? "preference_centre" : "unsubscribe_link");
  if (fromCentre) return c.redirect(visit.href("p", { query: { saved: "1" } }), 303);
  const { leave } = visit.words;
  const actions = html`<a href="${visit.href("p")}">${leave.manage}</a>`;
  return respondCard(visit, { mark: tick, title: leave.back, hint: leave.backHint, actions });
}
