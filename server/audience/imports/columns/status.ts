import type { SuppressionReason } from "../../consent/consent.ts";
import { simplify } from "../files/headers.ts";
import { type Status, statuses } from "../files/vocabulary.ts";

/** Words that can only be about a subscription. */
const plainWords: Record<Status, string> = {
  subscribed: `subscribed optedin optin angemeldet abonniert abonne abonnee suscrito suscrita iscritto iscritta
    subscrito aangemeld geabonneerd`,
  pending: "unconfirmed notconfirmed unbestatigt nonconfirme sinconfirmar nonconfermato onbevestigd",
  left_list: "leftlist",
  unsubscribed: `unsubscribed unsubscribe unsub optedout optout nonsubscribed notsubscribed neversubscribed
    blocklisted blacklisted donotemail donotcontact abgemeldet abbestellt ausgetragen nichtangemeldet nichtabonniert
    desabonne desabonnee desinscrit desinscrite nonabonne nonabonnee desuscrito desuscrita dadodebaja dadadebaja
    nosuscrito disiscritto disiscritta noniscritto descadastrado descadastrada desinscrito afgemeld uitgeschreven
    wypisany wypisana avregistrerad avprenumererad afmeldt frameldt avmeldt odhlaseno leiratkozott dezabonat`,
  sms_stop: "smsstop",
  complained: "complained complaint spamcomplaint spamreport",
  suppressed: "suppressed",
  bounced: "bounced bounce hardbounce hardbounced cleaned undeliverable",
};

/** Words that count only in a column known to hold statuses: elsewhere they may describe an account. */
const looseWords: Partial<Record<Status, string>> = {
  subscribed:
    "active enabled confirmed subscriber aktiv actif activo attivo ativo actief inscrit inscrite inscrito alta",
  pending: "pending",
  unsubscribed: `disabled inactive cancelled canceled archived transactional blocked never declined refused denied
    revoked withdrawn inaktiv widerrufen abgelehnt inactif refuse inactivo baja inattivo inativo inactief`,
  complained: "spam junk",
  suppressed: "manual",
};

function byWord(words: Partial<Record<Status, string>>): Map<string, Status> {
  return new Map(
    statuses.flatMap((status) => words[status]?.split(/\s+/).map((word) => [word, status]) ?? []),
  );
}
const plain = byWord(plainWords);
const loose = byWord(looseWords);

export const readPlainStatus = (text: string): Status | undefined =>
  plain.get(text) ?? plain.get(simplify(text));

const yes =
  /^(y|yes|t|true|1|1\.0|x|on|[✓✔☑✅]\uFE0F?|ja?|wahr|oui|vrai|s[iíì]|sim|verdadero|vero|verdadeiro|waar|tak|prawda|sant|sand|kyllä|tosi|[aá]no|igen|da|да|ναι|evet)\.?$/i;
const no =
  /^(n|no|f|false|0|0\.0|off|-|[✗✘☐❌]|n\/a|none|null|nein|falsch|non|faux|falso|n[aã]o|nee|onwaar|nie|fałsz|ne[ijm]?|falskt?|usann|ei|epätosi|nu|нет|όχι|hay[ıi]r|0000-00-00.*)\.?$/i;

export function readYesNoWord(text: string): boolean | undefined {
  const word = text.normalize();
  return no.test(word) ? false : yes.test(word) || undefined;
}

/** A time counts as yes: it says when. A link to unsubscribe by does not. */
export function readYesNo(text: string): boolean | undefined {
  return (
    readYesNoWord(text) ?? ((!text.includes("://") && /\d.*\d.*\d/.test(text.slice(0, 40))) || undefined)
  );
}

export function readStatus(text: string): Status | undefined {
  const status = loose.get(text) ?? readPlainStatus(text) ?? loose.get(simplify(text));
  // A letter, a number or a dash is some system's code, which could mean anything.
  if (status || !/^(\p{L}{2,5})$/u.test(text) || /^(null|none)$/i.test(text)) return status;
  const flag = readYesNoWord(text);
  return flag === undefined ? undefined : flag ? "subscribed" : "unsubscribed";
}

/** What a cell says under a header such as "Unsubscribed", where yes means `ifYes`. */
export function readFlag(text: string, ifYes: "subscribed" | "unsubscribed" | "bounced"): Status | undefined {
  const flag = readYesNo(text);
  if (flag !== undefined) return flag ? ifYes : ifYes === "subscribed" ? "unsubscribed" : "subscribed";
  const status = readStatus(text);
  // "Opt-out: active" is no subscription.
  return ifYes !== "subscribed" && status === "subscribed" ? readPlainStatus(text) : status;
}

export const suppressionReasons: Partial<Record<Status, SuppressionReason>> = {
  bounced: "hard_bounce",
  complained: "complaint",
  sms_stop: "sms_stop",
  suppressed: "manual",
};

export function graver(one: Status, other: Status): Status {
  return statuses.indexOf(other) > statuses.indexOf(one) ? other : one;
}

/** Mailchimp exports a file for each status, and starts the file's name with it. */
export function statusOfFileName(fileName: string | null): "unsubscribed" | "bounced" | undefined {
  const name = simplify(fileName ?? "");
  if (/^(unsubscribe|nonsubscribed)/.test(name)) return "unsubscribed";
  return /^(cleaned(members|segment|audience|email|csv)|bounce[ds])/.test(name) ? "bounced" : undefined;
}
