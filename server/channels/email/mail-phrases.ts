import { anyOf } from "../adapter/wording.ts";

// How mail servers word their reasons. These are matched against `wordsOf` an answer, where `_` stands for a name.

const name = String.raw`(?:[<(\['"]*_[>)\]'":]* )?`;
const mailbox =
  "(?:user(?: ?name| ?id)?|mailbox|recipient|rcpt|(?:e-?mail|mail)?address(?:ee|e)?|account|alias|local.?part|mail box)";
/** A user's bare name, as in "user kim not found". */
const userName = String.raw`(?:'?[\w.+-]+'? )?`;
const phrase = (source: string): RegExp => new RegExp(source);

export const namesMailbox = anyOf(phrase(mailbox));

/** Cisco and Zoho put "unknown address error" and the like before every answer that they quote. */
export const noSuchUser = anyOf(
  phrase(
    `(?:no such|unknown(?: or illegal)?|invalid|illegal|non-? ?existent|wrong|unrecogni[sz]ed|not an? (?:registered|valid|known|active)|no valid) ` +
      "(?:(?:local|virtual|final|delivery|destination|gateway|e?-?mail|to|_) ){0,2}" +
      `${mailbox}s?(?!,? (?:error|header|format|body|family|literal))`,
  ),
  phrase(
    `${mailbox}s?(?: name)?:? ${name}(?:(?:is|was|were|has been|you (?:tried to reach|entered|specified)|that|administratively|permanently) ){0,3}` +
      "(?:unknown|invalid|not? (?:found|known|exists?|recogni[sz]ed|registered|valid|listed|in use|present|configured)|do(?:es)? ?n[o']t exist" +
      "|(?:could ?n[o']t|cannot|can't) be found|wasn't found|disabled|deactivated|discontinued|deleted|removed|closed(?! to| for)|cancell?ed|terminated" +
      "|no longer (?:exists?|valid|active|available|in use|on (?:this )?server|accepts e?mail(?! from)))",
  ),
  phrase(`(?:unable to|could ?n[o']t|cannot|can't) (?:find|locate) (?:the |a |this )?(?:valid )?${mailbox}`),
  phrase(`(?:user|mailbox) ${userName}(?:unknown|not found|does ?n[o']t exist)|no user ${userName}here`),
  // "Email" may mean the message.
  /(?:no such|unknown|non-?existent) e-?mail|invalid e-?mail(?=\W*(?:$|_))|e-?mail (?:name )?(?:_ )?(?:is )?(?:unknown|not found|does ?n[o']t exist)/,
  /bad (?:recipient|mailbox)|address is wrong|user not active|find _ in|account unavailable/,
  /tried to reach is inactive|recipient's account is not active|no one (?:here )?(?:at this address|by that name)|not in my validrcptto|no mail ?box available for/,
  /_>?\)? (?:does ?n[o']t exist|was(?:n't| not) found (?:at|in)|is not a known)|no such (?:person|name)|don't know that user|no (?:mailbox|user|account) (?:here|found|by that name|with)/,
  /user does ?n[o']t have an? (?:\S+ )?account|recip(?:ient)?notfound|exrecipnotfound|nosuchuser|not our customer/,
  /not listed in (?:the )?(?:domino|public name|name &)|non repertorie dans|unroute?able address|bad destination (?:\w+ )?address/,
  /mailbox (?:is )?(?:unavailable|not available)|recipient (?:has moved|is not here)|user has moved/,
  // French, Spanish, Portuguese and Italian.
  /(?:utilisateur|destinataire|adresse|boite|usuario|destinatario|direccion|buzon|endereco|utente|indirizzo|casella) (?:\w+ )?(?:inconnue?|invalide|introuvable|inexistante?|n'existe pas|desconocid[oa]|desconhecido|inexistente|no existe|nao existe|nao (?:foi )?encontrado|sconosciut[oa]|inesistente|non esiste)/,
  /adresse(?: \w+){1,7} (?:est introuvable|n'existe pas)|no se (?:encontro|ha encontrado) la direccion|impossibile trovare l'indirizzo|nao foi possivel encontrar o endereco|no existe (?:ese|este|el|dicha) (?:usuario|persona|buzon)/,
  // German, Dutch, Swedish and Polish.
  /(?:benutzer|empfa?e?nger|postfach|adress(?:e|at)|gebruiker|ontvanger) (?:\w+ )?(?:unbekannt|existiert nicht|nicht (?:gefunden|vorhanden)|onbekend|bestaat niet)/,
  /mailadres(?: [\w,]+){0,6} niet (?:worden )?gevonden|(?:konto|adres|uzytkownik|skrzynka) nie istnieje/,
  /(?:unbekannter?|onbekende|okand|ukjent|ukendt|nieznany) (?:bru[kg]er|benutzer|empfanger|gebruiker|ontvanger|anvandare|mottagare|uzytkownik|adresat)|nie ma takiego (?:uzytkownika|konta)/,
  /(?:пользователь|адрес|адресат|ящик|получатель) (?:\S+ )?(?:не найден|не существует|неизвестен)|неизвестный (?:пользователь|адресат)|нет такого (?:пользователя|ящика|адреса)/,
  /(?:ユーザー?|アドレス|[宛あ]て?先|メールボックス)[がは](?:見つかりません|存在しません|不明)|宛先不明|ディレクトリ(?:のリスト)?に(?:は)?(?:ありません|見つかりません)/,
  /(?:用户|用戶|使用者|收件人|邮箱|信箱|地址|帐号|账号)(?:[(（]_[)）])?不存在|존재하지 않는 (?:사용자|계정|메일|주소)/,
);

export const noSuchDomain = anyOf(
  phrase(
    `(?:host|domain)(?: name)? ${name}(?:is |was )?(?:not found|unknown|not reachable(?=\\. please check)|does ?n[o']t exist|(?:could ?n[o']t|cannot) be found)`,
  ),
  /(?:invalid|unknown|no such|non-?existent|unroute?able(?: mail)?|illegal) (?:host(?:\/domain)?|domain)s?|nxdomain|null ?mx|recipient domain must exist/,
  /couldn't find (?:any host|a mail exchanger)|no (?:mx|mail exchanger)(?: or a)? (?:records? )?(?:found|for)|has no (?:valid )?(?:mx|mail (?:server|exchanger)s?)|no mail hosts for|not be found in (?:the )?domain name s\w+/,
  /(?:host|domain|server|_) (?:does not|doesn't) (?:accept|receive) e?mail(?! from)|indicate[sd] no smtp service/,
  /(?<=521 .{0,80})not accepting network messages|(?:ホスト|ドメイン)名?が見つかりません/,
);

/** Yandex and two patches for qmail give an unknown user the code of a block. */
export const unknownDespiteCode = /5\.7\.1 No such user!|no mailbox here by that name|not in my validrcptto/;

/** What Microsoft 365 says of an address that is not in the domain's directory. */
export const notInDirectory = /5\.4\.1 .{0,20}recipient address(?:es)? rejected ?: access denied/i;

/** What Cisco's gateway says of an unknown user, and also to a client that may not relay through it. */
export const notInAccessTable = /#5\.1\.0 address rejected/i;

/** Amazon SES's words, which Resend passes on, for an address that has bounced there before. */
export const bouncedBefore = /recent history of bouncing|on the (?:account-level )?suppression list/i;

export const mailboxFull = anyOf(
  /(?:mail ?(?:box|folder|dir)|inbox|disk|storage|account)(?: _)? (?:is |was )?full|mailbox size|\w*quota(?!tion)\w*|storage limit|disk (?:usage|limit|space)/,
  /(?:out of|insufficient|exceeded|not enough) (?:disk |\w+ )?(?:storage|space)|mailbox (?:has )?exceed\w*|too many messages in|reached (?:its|their) limit/,
  /(?:boite|buzon|caixa|casella|postfach|postbus) (?:\w+ ){0,3}(?:pleine|lleno|cheia|piena|voll|vol)|переполнен|容量|いっぱい|一杯|已满|已滿/,
);

/** The mailbox may take mail again. */
export const passingTrouble = anyOf(
  /timed? ?out|temporar\w+|for too long|queue too long|(?:message|envelope|time) expired|multiple retries/,
  /retry time\w*|connection (?:refused|reset)|no route to host|requests to connect|(?:mail|routing) loop|too many hops|maintenance/,
  /(?:mailbox|account|user) (?:is |has been )?(?:suspended|frozen|locked|inactive|busy|currently)/,
);

/** About our server, our sender or the message, whatever code or other words come with it. */
export const aboutUs = anyOf(
  /senders?|sending(?! (?:again|it|the|this|your|to))|mail from|from:? (?:address|header|domain)|return.path|sendas\w*|originator|(?:return|reply.to) address|(?:in|of) (?:the |your )?(?:\S+ )?header|(?:url|link)s? in/,
  /credentials?|password|api.?key|log.?in failed|(?:start)?tls (?:is )?required|(?:requires?|use) tls|(?:un)?encrypt\w+/,
  /spf|dkim|dmarc|(?:un)?authenticat\w+|(?:un|not )authori[sz]ed|permissions?|not a member|your (?:\w+ )?(?:account|domain|ip|host|server|network|isp|country|region)/,
  /client host|unknown host \[?\d+\.[\d.]+|helo|ehlo|reverse (?:dns|hostname|lookup)|rdns|ptr|invalid dns|dynamic ip|(?:bad|invalid) ip|(?:this|that) ip|ip (?:address )?(?:_ |[\d.[\]]+ )?(?:is|has|was|rejected|refused)/,
  /relay(?:ing)? (?:access )?(?:denied|not)|(?:unable|permitted|allowed) to relay|not relay|rcpthosts|refused to talk|(?:con|rly|dyn|hvu):[a-z]\d|access denied/,
  /block(?:ed|ing)?|(?:black|block|deny|white|allow|gr[ae]y) ?list\w*|(?<!not )listed (?:at|by|on|in)|ip [\d.]+ listed|(?:su|u)ri?bl|(?:un|not )trusted|score|approved|spamhaus|spamcop|sorbs|rbl|dnsbl|banned|polic(?:y|ies)|reputation/,
  /(?:anti-?)?spam\w*|unsolicited|junk|bulk|ube|uce|abuse|complaints?|phishing|(?:anti-?)?virus|scanner|malware|content(?!-)|filter(?:ed|ing|s)?|security reasons?|prohibit\w+|restrict\w+|quarantined?|suspicious|(?:by|to) (?:[\w']+ ){0,2}rules?|opted out|external (?:e?mail|messages)|(?:recipient|user)(?:'s)? preferences/,
  /message size|too (?:big|large)|(?:will not|won't) accept|not accept\w* (?:e?mail|messages) from|at a rate|rate.?limit\w*|frequency|throttl\w+|too (?:many(?! hops| messages in)|quickly|fast)/,
  /bloque\w*|bloccat[oa]|geblokkeerd|zablokowan\w+|list[ae] (?:noire|negra|nera)|schwarzen? liste|(?:votre|ihre|su|uw) (?:adresse |direccion )?ip|blockiert|gesperrt|expediteur|absender|remitente|mittente|спам|заблокирован|迷惑メール|受信拒否|拒否設定|垃圾|黑名单|스팸/,
);

/** These speak of a block, unless the answer also says that there is no such user. */
export const refusesMessage = anyOf(
  /(?:message|e?mail|service|connection(?! refused)) (?:was |is |has been )?(?:rejected|refused|denied|declined)/,
  /not (?:allowed|permitted|welcome|wanted)|denied|forbidden|go away/,
);
