// How headers speak of consent in the main European languages. They are read word by word, because there are
// too many phrases to list: "Opted out of marketing", "Newsletter abbestellt", "Ne pas contacter".
import { simplify } from "../files/headers.ts";

const vocabulary = {
  /** Yes means that they left. */
  leaving: `unsubscribed unsubscribes unsubscribe unsubscription unsubs unsub optedout optouts optout
    abgemeldete abgemeldet abmeldungen abmeldung abmelden abmelde abbestellt abbestellung ausgetragen widerrufen
    widerruf widerspruch widersprochen werbesperre werbeverbot
    desabonnees desabonnes desabonnee desabonne desabonnement desinscrits desinscrite desinscrit desinscription
    opposition refus
    bajas baja desuscritos desuscrito desuscrita desuscripcion
    disiscritti disiscritto disiscritta disiscrizione revocato
    descadastrado descadastrada descadastro desinscrito desinscrita
    afgemeld afmeldingen afmelding afmelden uitgeschreven uitschrijving
    wypisany wypisana wypisani wypisano rezygnacja sprzeciw
    avregistrerad avprenumererad avanmald afmeldt frameldt avmeldt peruuttanut markkinointikielto
    odhlaseno odhlasen odhlaseny leiratkozott dezabonat отписан отписался`,
  /** Yes means that they take marketing. */
  joining: `newsletters newsletter marketing subscribed subscriber subscribe optedin optin consented consent
    mailinglist mailings mailing promotions promotional emailable mailable contactable
    angemeldet abonniert abonnent einwilligung eingewilligt einverstandnis zustimmung werbung werbe
    abonnee abonne inscrite inscrit consentement infolettre publicite prospection
    suscrito suscrita suscriptor consentimiento boletin publicidad
    iscritto iscritta consenso pubblicita
    inscrito inscrita subscrito consentimento boletim publicidade
    nieuwsbrief aangemeld ingeschreven geabonneerd toestemming reclame
    zgoda zapisany subskrybent marketingowa
    nyhetsbrev nyhedsbrev samtycke samtykke prenumerant tilmeldt uutiskirje markkinointilupa suostumus
    souhlas hirlevel abonat подписан рассылка`,
  /** These say nothing alone, but "Do not email" and "Accepts email" do. */
  contact: `emails email mails mail contacted contacter contactar contattare contact kontaktieren anschreiben
    courriels courriel correos correo mailen`,
  wish: `accepts accept accepted allows allow allowed wants receives receive permission ok may can
    erlaubt erlaubnis erwunscht gewunscht erhalten accepte recevoir acepta recibir accetta ricevere aceita receber
    ontvangen ontvangt wil`,
  negation:
    "not dont never without keine keinen kein nicht ohne pas non sans sin nao geen niet nie brak ej ikke",
  /** "Unsubscribed on" holds who left, but "Opt-in time" is empty for many who did not. */
  time: "date time at on datum am le fecha data op",
  filler: `e is has have do of from to for the all our us status flag yes y n signup signed up list
    vom von fur zum zur ist hat anmeldung abo ja nein ne de du des d a la l aux au est oui inscription abonnement
    lettre information dado dada del al el se si dalla alla di da ao voor van na z`,
};
type Kind = keyof typeof vocabulary;

const kinds = new Map(
  Object.entries(vocabulary).flatMap(([kind, words]) =>
    words.split(/\s+/).map((word) => [word, kind as Kind]),
  ),
);
/** The words that compounds are made of, longest first: `Newsletterabmeldung`, `emailoptout`. */
const part = new RegExp(
  [...kinds.keys()]
    .filter((word) => word.length > 3)
    .toSorted((one, other) => other.length - one.length)
    .join("|"),
  "g",
);

function kindsIn(text: string): (Kind | "other")[] {
  const words = text
    .normalize("NFKC")
    .replaceAll(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
    .replaceAll(/\b(opt(?:ed)?)[ _-]+(in|out)|(?<=_)(opt(?:ed)?)_(in|out)/gi, "$1$2$3$4")
    .replaceAll(/n['’]t\b/gi, "nt")
    // "(yes/no)" says how to fill the column in.
    .replaceAll(/\(?\b\p{L}{1,3} ?\/ ?n\p{L}{0,3}\b\)?/giu, " ")
    .split(/[^\p{L}\p{M}]+/u)
    .map((word) => simplify(word))
    .filter(Boolean);
  return words.flatMap((word, index): (Kind | "other")[] => {
    // Further on, it may mean "number", or in Portuguese "in the".
    if (word === "no") return [index === 0 ? "negation" : "other"];
    const kind = kinds.get(word);
    if (kind) return [kind];
    const parts: string[] = word.match(part) ?? [];
    const found = parts.map((known) => kinds.get(known) as Kind);
    return parts.join("") === word ? found : [...found, "other"];
  });
}

export interface ConsentHeader {
  /** What a yes under it says. */
  target: "subscribed" | "unsubscribed";
  /** False where it says more, as "Product newsletter" does, and so may be about one topic of many. */
  certain: boolean;
}

/** Consent to these is not consent to marketing. */
const otherMatters = /cookie|terms|agb|cgv|cgu|tracking|analytics|paid|premium|opened|clicked/i;

export function readConsentHeader(header: string): ConsentHeader | undefined {
  if (header.length > 200 || otherMatters.test(header)) return undefined;
  const found = kindsIn(header);
  const has = (kind: Kind | "other"): boolean => found.includes(kind);
  const negated = has("negation");
  const ofContact = has("contact") && (negated || has("wish"));
  if (!has("leaving") && !has("joining") && !ofContact) return undefined;
  const target = has("leaving") === negated ? "subscribed" : "unsubscribed";
  const unclear = has("other") || (has("leaving") ? negated : has("time"));
  return { target, certain: !unclear };
}

/** For a file's name. */
export const speaksOfLeaving = (text: string): boolean => kindsIn(text).includes("leaving");
