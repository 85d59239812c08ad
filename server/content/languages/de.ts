// Model-made translation.
import type { Words } from "./en.ts";

export const de: Words = {
  languageName: "Deutsch",
  language: "Sprache",
  title: "Ihre Einstellungen für Nachrichten",
  intro: "Wählen Sie, was Sie erhalten und wie. Änderungen gelten, sobald Sie speichern.",
  save: "Änderungen speichern",
  saved: "Gespeichert. Ihre Auswahl gilt ab sofort.",
  notSaved: "Es wurde nichts gespeichert. Bitte prüfen Sie das markierte Feld.",
  categories: {
    security: "Sicherheit",
    transactional: "Bestellungen und Konto",
    marketing: "Neuigkeiten und Angebote",
  },
  topics: {
    title: "Was Sie erhalten",
    hint: "Entfernen Sie ein Häkchen, um diese Art von Nachricht auf diesem Weg nicht mehr zu erhalten.",
    alwaysOn: "Immer an",
    required:
      "Notwendige Nachrichten, etwa Anmeldecodes und Passwort-Links. Sie lassen sich nicht abschalten.",
    receipts: "Belege und andere Informationen zu Ihren Vorgängen.",
    ordinary: "Informationen, keine Werbung.",
    marketing: "Werbung",
    left: "Aus, weil Sie alle Werbung abbestellt haben.",
  },
  ways: {
    title: "Wie wir Sie erreichen",
    hint: "Wenn Sie einen Weg ausschalten, entfallen dort auch Belege und Informationen, nicht nur Werbung. Nur notwendige Nachrichten, etwa Anmeldecodes, kommen weiterhin an.",
    off: "Aus: keine Belege, Informationen oder Werbung auf diesem Weg.",
    stopped:
      "Sie haben mit STOP geantwortet, daher senden wir keine SMS. Antworten Sie mit START, um wieder welche zu erhalten.",
    blocked: "An diese Adresse können wir zurzeit nichts senden. Wenden Sie sich an uns, um das zu ändern.",
    complained:
      "Sie haben eine unserer Nachrichten als Spam gemeldet, daher senden wir hierher keine Werbung.",
  },
  quiet: {
    title: "Ruhezeiten",
    enable: "Ruhezeiten einhalten",
    hint: "In dieser Zeit keine Werbung und keine gewöhnlichen SMS oder Push-Nachrichten. Dringendes kommt weiterhin an.",
    from: "Von",
    to: "Bis",
    timeZone: "Zeitzone",
    invalid: "Wählen Sie zwei verschiedene Uhrzeiten.",
    invalidZone: "Wählen Sie eine Zeitzone aus der Liste.",
  },
  less: {
    title: "Weniger Werbung",
    hint: "Pausieren oder begrenzen Sie Werbung. Belege und notwendige Nachrichten sind davon nicht betroffen.",
    pause: "Pausieren bis",
    pauseHint: "Ab diesem Tag erhalten Sie wieder Werbung. Ohne Datum gibt es keine Pause.",
    pausedUntil: (day) => `Werbung ist bis zum ${day} pausiert.`,
    resume: "Pause beenden",
    invalidPause: "Wählen Sie einen Tag nach heute.",
    limit: "Wochenlimit",
    limitHint: "Gilt für jeden Weg einzeln.",
    noLimit: "Kein Limit",
    atMost: (count) => `Höchstens ${count} pro Woche`,
    invalidLimit: "Wählen Sie ein Limit aus der Liste.",
  },
  leave: {
    title: "Alle Werbung abbestellen",
    question: "Werbung abbestellen?",
    hint: "Belege und notwendige Nachrichten erhalten Sie weiterhin.",
    confirm: "Abbestellen",
    instead: "Stattdessen weniger erhalten",
    done: "Sie sind abgemeldet",
    doneHint:
      "Wir senden Ihnen keine Werbung mehr. Belege und notwendige Nachrichten erhalten Sie weiterhin.",
    undo: "Rückgängig machen",
    rejoin: "Wieder Werbung erhalten",
    back: "Sie sind wieder angemeldet",
    backHint: "Ihre bisherige Auswahl gilt wie zuvor.",
    manage: "Einstellungen verwalten",
  },
  recent: {
    title: "Was wir Ihnen zuletzt gesendet haben",
    none: "In letzter Zeit nichts.",
    required: "Eine notwendige Nachricht",
    ordinary: (category) => `Eine Information, weil „${category}“ eingeschaltet war`,
    marketing: (category) => `Werbung, weil „${category}“ eingeschaltet war`,
  },
  more: {
    title: "Belege und andere Nachrichten",
    hint: "Dieser Link ändert nur Werbung, denn Nachrichten werden weitergeleitet. Für Ihre übrigen Einstellungen senden wir Ihnen gern einen persönlichen Link per E-Mail.",
    ask: "Link per E-Mail senden",
    asked:
      "Wenn wir Sie per E-Mail erreichen können, ist ein Link unterwegs. Er gilt 24 Stunden, und wir senden höchstens drei am Tag.",
    refused:
      "Nichts wurde gespeichert: Dieser Link ändert nur Werbung. Fordern Sie unten einen persönlichen Link an.",
    mailIntro:
      "Hier ist der persönliche Link zu all Ihren Nachrichteneinstellungen. Er gilt 24 Stunden. Leiten Sie diese E-Mail nicht weiter.",
    mailIgnore:
      "Wenn Sie ihn nicht angefordert haben, ignorieren Sie diese E-Mail. Der Link ging nur an Sie.",
  },
  badLink: {
    title: "Dieser Link funktioniert nicht",
    hint: "Vielleicht ist er unvollständig. Öffnen Sie ihn erneut aus der Nachricht oder kopieren Sie die ganze Adresse.",
  },
  gone: {
    title: "Ihre Daten liegen uns nicht mehr vor",
    hint: "Es gibt keine Einstellungen mehr zu ändern.",
  },
  signUp: {
    intro: "Geben Sie Ihre E-Mail-Adresse ein. Wir senden Ihnen einen Link zur Bestätigung.",
    email: "E-Mail-Adresse",
    name: "Name (optional)",
    subscribe: "Abonnieren",
    badEmail: "Geben Sie eine E-Mail-Adresse ein, etwa name@example.com.",
    tooMany: "Zu viele Versuche. Bitte versuchen Sie es in einigen Minuten erneut.",
    sent: "Sehen Sie in Ihr Postfach",
    sentHint:
      "Folgen Sie dem Link in unserer E-Mail. Falls sie nicht ankommt, sehen Sie im Spam-Ordner nach.",
    confirm: "Anmeldung bestätigen",
    rejoins: "Sie hatten unsere Werbenachrichten abbestellt. Mit der Bestätigung erhalten Sie sie wieder.",
    turnsEmailOn:
      "Sie hatten E-Mails von uns abgeschaltet. Mit der Bestätigung erhalten Sie sie wieder, auch Belege und Mitteilungen.",
    confirmed: "Sie sind angemeldet",
    confirmedHint: "Über den Link in jeder unserer E-Mails können Sie sich jederzeit abmelden.",
    expired: "Dieser Link ist nicht mehr gültig",
    expiredHint: "Melden Sie sich erneut an, dann senden wir Ihnen einen neuen.",
    noForm: "Hier gibt es kein Anmeldeformular",
    mailIntro: "Für diese Adresse wurde eine Anmeldung angefordert. Der Link ist sieben Tage gültig.",
    mailIgnore: "Wenn Sie das nicht waren, ignorieren Sie diese E-Mail. Sie werden dann nicht angemeldet.",
  },
};
