// Model-made translation.
import type { Words } from "./en.ts";

export const fr: Words = {
  languageName: "Français",
  language: "Langue",
  title: "Vos préférences de communication",
  intro: "Choisissez ce que vous recevez, et comment. Vos choix s’appliquent dès l’enregistrement.",
  save: "Enregistrer",
  saved: "Enregistré. Vos choix s’appliquent dès maintenant.",
  notSaved: "Rien n’a été enregistré. Vérifiez le champ signalé.",
  categories: {
    security: "Sécurité",
    transactional: "Commandes et compte",
    marketing: "Actualités et offres",
  },
  topics: {
    title: "Ce que vous recevez",
    hint: "Décochez une case pour ne plus recevoir ce type de message par ce canal.",
    alwaysOn: "Toujours actif",
    required:
      "Messages essentiels, comme les codes de connexion et les réinitialisations de mot de passe. Ils ne peuvent pas être désactivés.",
    receipts: "Les reçus et le suivi de vos démarches.",
    ordinary: "Des informations, pas du marketing.",
    marketing: "Marketing",
    left: "Désactivé, car vous avez refusé tout marketing.",
  },
  ways: {
    title: "Comment nous vous contactons",
    hint: "Désactiver un canal y arrête aussi les reçus et les informations, pas seulement le marketing. Seuls les messages essentiels, comme les codes de connexion, arrivent encore.",
    off: "Désactivé\u00A0: ni reçus, ni informations, ni marketing par ce canal.",
    stopped:
      "Vous avez répondu STOP, nous ne vous envoyons donc plus de SMS. Répondez START pour en recevoir à nouveau.",
    blocked: "Nous ne pouvons rien envoyer à cette adresse pour le moment. Contactez-nous pour y remédier.",
    complained:
      "Vous avez signalé un de nos messages comme indésirable, nous n’envoyons donc plus de marketing ici.",
  },
  quiet: {
    title: "Heures calmes",
    enable: "Activer les heures calmes",
    hint: "Ni marketing, ni SMS ou notifications ordinaires pendant ces heures. Les messages urgents arrivent toujours.",
    from: "De",
    to: "À",
    timeZone: "Fuseau horaire",
    invalid: "Choisissez deux heures différentes.",
    invalidZone: "Choisissez un fuseau horaire dans la liste.",
  },
  less: {
    title: "Moins de marketing",
    hint: "Suspendez ou limitez le marketing. Cela n’arrête ni les reçus ni les messages essentiels.",
    pause: "Suspendre jusqu’au",
    pauseHint: "Le marketing reprend ce jour-là. Laissez vide pour ne rien suspendre.",
    pausedUntil: (day) => `Le marketing est suspendu jusqu’au ${day}.`,
    resume: "Mettre fin à la pause",
    invalidPause: "Choisissez un jour après aujourd’hui.",
    limit: "Limite hebdomadaire",
    limitHint: "Comptée séparément pour chaque canal.",
    noLimit: "Aucune limite",
    atMost: (count) => `${count} par semaine au plus`,
    invalidLimit: "Choisissez une limite dans la liste.",
  },
  leave: {
    title: "Refuser tout marketing",
    question: "Vous désabonner du marketing\u202F?",
    hint: "Vous recevrez toujours vos reçus et les messages essentiels.",
    confirm: "Me désabonner",
    instead: "Plutôt en recevoir moins",
    done: "Votre désabonnement est confirmé",
    doneHint:
      "Nous ne vous enverrons plus de marketing. Vous recevrez toujours vos reçus et les messages essentiels.",
    undo: "Annuler le désabonnement",
    rejoin: "Recevoir à nouveau le marketing",
    back: "Votre abonnement est rétabli",
    backHint: "Vos choix précédents s’appliquent comme avant.",
    manage: "Gérer mes préférences",
  },
  recent: {
    title: "Nos derniers envois",
    none: "Rien récemment.",
    required: "Un message essentiel",
    ordinary: (category) => `Un suivi, car «\u202F${category}\u202F» était activé`,
    marketing: (category) => `Du marketing, car «\u202F${category}\u202F» était activé`,
  },
  more: {
    title: "Reçus et autres messages",
    hint: "Ce lien ne modifie que le marketing, car un message peut être transféré. Pour vos autres choix, nous pouvons vous envoyer un lien personnel par e-mail.",
    ask: "M’envoyer un lien",
    asked:
      "Si nous pouvons vous joindre par e-mail, un lien est en route. Il est valable 24 heures, et nous en envoyons trois par jour au plus.",
    refused:
      "Rien n’a été enregistré : ce lien ne modifie que le marketing. Demandez un lien personnel ci-dessous.",
    mailIntro:
      "Voici le lien personnel vers toutes vos préférences de messages. Il est valable 24 heures. Ne transférez pas cet e-mail.",
    mailIgnore: "Si vous ne l’avez pas demandé, ignorez cet e-mail. Le lien n’a été envoyé qu’à vous.",
  },
  badLink: {
    title: "Ce lien ne fonctionne pas",
    hint: "Il est peut-être incomplet. Rouvrez-le depuis le message, ou copiez l’adresse entière.",
  },
  gone: { title: "Nous n’avons plus vos coordonnées", hint: "Il n’y a plus de préférences à modifier." },
  signUp: {
    intro: "Saisissez votre adresse e-mail : nous vous enverrons un lien pour la confirmer.",
    email: "Adresse e-mail",
    name: "Nom (facultatif)",
    subscribe: "S’abonner",
    badEmail: "Saisissez une adresse e-mail, par exemple nom@example.com.",
    tooMany: "Trop de tentatives. Réessayez dans quelques minutes.",
    sent: "Consultez votre boîte de réception",
    sentHint:
      "Suivez le lien de notre e-mail pour terminer. S’il n’arrive pas, regardez dans vos indésirables.",
    confirm: "Confirmer votre abonnement",
    rejoins: "Vous aviez refusé nos messages marketing. En confirmant, vous les recevrez de nouveau.",
    turnsEmailOn:
      "Vous aviez désactivé nos e-mails. En confirmant, vous les recevrez de nouveau, reçus et informations compris.",
    confirmed: "Votre abonnement est confirmé",
    confirmedHint: "Vous pouvez vous désabonner à tout moment grâce au lien présent dans nos e-mails.",
    expired: "Ce lien n’est plus valable",
    expiredHint: "Inscrivez-vous de nouveau pour en recevoir un autre.",
    noForm: "Il n’y a pas de formulaire d’inscription ici",
    mailIntro: "Un abonnement a été demandé pour cette adresse. Le lien est valable sept jours.",
    mailIgnore: "Si la demande ne vient pas de vous, ignorez cet e-mail. Aucun abonnement ne sera créé.",
  },
};
