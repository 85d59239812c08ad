import type { Target } from "./vocabulary.ts";

/** Letters and digits alone, in lower case and without accents: `E-Mail Address` is `emailaddress`. */
export function simplify(text: string): string {
  return text
    .normalize("NFKD")
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N}]/gu, "");
}

/** What the download of rejected rows puts before their cells. */
export const rejectionHeaders = ["Rejected row", "Rejected because"];

/** Where two columns could be one field, the spelling that comes first here wins. */
const spellings: Partial<Record<Target, string>> = {
  id: "id externalid recipientid userid",
  email: `email emailaddress mail emailaddr emailid emails primaryemail contactemail useremail customeremail
    workemail email1value emailadresse mailadresse adresseemail adressemail courriel correo correoelectronico
    メール メールアドレス`,
  phone: `mobile mobilephone mobilenumber mobilephonenumber mobileno cell cellphone cellnumber sms smsnumber
    smsphonenumber phone phonenumber phoneno telephone telephonenumber tel msisdn phone1value handy mobil telefon
    telefonnummer portable movil celular telefono 電話番号`,
  name: "name fullname displayname contactname customername nomcomplet nombrecompleto nomecompleto naam nome navn namn 名前 氏名",
  firstName:
    "firstname givenname forename fname first vorname prenom nombre voornaam primeironome imie fornamn fornavn etunimi",
  lastName: `lastname surname familyname lname last nachname familienname zuname nom nomdefamille apellido apellidos
    cognome sobrenome apelido achternaam nazwisko efternamn efternavn etternavn sukunimi`,
  locale: "locale language lang languagecode preferredlanguage mclanguage sprache langue idioma",
  timeZone: "timezone tz zeitzone fuseauhoraire zonahoraria",
  attributes: "attributes attribs",
  status: "subscriptionstatus subscriberstatus memberstatus emailstatus marketingstatus emailmarketingstatus",
  subscribed: `subscribed issubscribed subscribedtoemails optin optedin emailoptin marketingoptin consent
    marketingconsent emailmarketingconsent acceptsmarketing acceptsemailmarketing`,
  unsubscribed: `unsubscribed isunsubscribed unsubscribe unsubscribedat unsubscribedon unsubscribedate
    unsubscribeddate unsubtime unsubscribedfromallemail optout optedout emailoptout donotemail donotcontact
    leftmarketing hasoptedoutofemail blocklisted blacklisted emailblocklisted emailblacklisted suppressed complained`,
  bounced: `bounced isbounced hardbounce hardbounced bouncedat bounceddate emailbounced isemailbounced
    emailbounceddate cleaned cleantime`,
  ignore: rejectionHeaders.map(simplify).join(" "),
};

const known = new Map(
  Object.entries(spellings).flatMap(([target, words]) =>
    words.split(/\s+/).map((word, rank) => [simplify(word), { target: target as Target, rank }]),
  ),
);

export function recognise(header: string): { target: Target; rank: number } | undefined {
  if (header.length > 60) return undefined;
  // "Email (required)"
  return known.get(simplify(header)) ?? known.get(simplify(header.replace(/\((required|optional)\)/i, "")));
}

/** "Name" may be the whole name or half of it, which "Full name" cannot. */
export const mayBeHalfName = (header: string): boolean =>
  /^(name|naam|nome|navn|namn)$/.test(simplify(header));

/** These headers often stand over a subscription's state, and as often over something else. */
export function mayHoldStatus(header: string): boolean {
  return /^(e?mail|marketing|contact|consent|optin|subscription)*(status|state|subscription|statut|estado|stato)$/.test(
    simplify(header),
  );
}

/** "SMS consent" says nothing of email, and a column that is marked as an attribute is no more than that. */
export function cannotHoldStatus(header: string): boolean {
  return /^attributes\.|sms|whatsapp|push|phone|mobile|telefon|\bcall|\bpost(al)?\b/i.test(header);
}

export const identityTargets: readonly Target[] = ["id", "email", "phone"];

/** The targets that any number of columns may have. */
export const repeatableTargets: readonly Target[] = [
  "attribute",
  "attributes",
  "ignore",
  "status",
  "subscribed",
  "unsubscribed",
  "bounced",
];
