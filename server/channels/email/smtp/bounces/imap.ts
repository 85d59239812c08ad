import { ImapFlow } from "imapflow";
import type { Host } from "../../../adapter/adapter.ts";
import { isLoopback } from "../../../adapter/fields.ts";
import { toDetail } from "../../../adapter/outcomes.ts";
import type { SmtpConfig } from "../account/config.ts";
import { type Login, loginSecrets, tokenAdvice, withToken } from "../account/login.ts";
import { oauthTokens } from "../account/oauth.ts";
import { maxReportBytes } from "./report-events.ts";
import { mayBeReport, tellingHeaders } from "./report-senders.ts";

/** How far a folder has been read. UIDs mean nothing in another `folder`, or once its UIDVALIDITY changes. */
export interface Position {
  folder: string | null;
  lastUid: number;
}

export interface Reading {
  from: Position;
  /** Where a first reading starts. */
  since: Date;
  /** Stores what the message says, and resolves to whether it was a report for us. */
  take(raw: Buffer): Promise<boolean>;
  /** Everything up to here has been stored. */
  reached(position: Position): Promise<void>;
  /** Hangs up. */
  stopping?: AbortSignal;
}

export interface ReadingResult {
  /** Mail is left for another reading. */
  more?: boolean;
  error?: string;
  /** The error is that the sign-in was refused. */
  refused?: boolean;
}

type ImapError = Error & { authenticationFailed?: boolean; responseText?: string };

const implicitTlsPort = 993;
const timeoutMs = 15_000;
/** A reading hands over after this long, so that its place in a large mailbox is saved often. */
const turnMs = 3000;
const longestReadingMs = 120_000;
const batchSize = 200;

async function readFolder(client: ImapFlow, config: SmtpConfig, reading: Reading): Promise<ReadingResult> {
  const { path, uidValidity } = await client.mailboxOpen(config.imapFolder ?? "INBOX");
  const folder = JSON.stringify([config.imapHost, config.imapUser, path, String(uidValidity)]);
  const lastUid = folder === reading.from.folder ? reading.from.lastUid : 0;
  const query = lastUid > 0 ? { uid: `${lastUid + 1}:*` } : { since: reading.since };
  const found = await client.search(query, { uid: true });
  if (!found) return { error: "The server refused to search the folder." };
  // A range that ends in * always holds the newest message.
  const unread = found.filter((uid) => uid > lastUid).toSorted((a, b) => a - b);
  const batch = unread.slice(0, batchSize);
  if (batch.length === 0) return { more: false };

  const heads = await client.fetchAll(batch, { headers: tellingHeaders }, { uid: true });
  const candidates = heads.filter(({ headers }) => !headers || mayBeReport(headers.toString()));
  const wanted = { source: { maxLength: maxReportBytes } };
  const handOverAt = performance.now() + turnMs;
  let reached = Math.max(...batch);
  for (const uid of candidates.map((head) => head.uid).toSorted((a, b) => a - b)) {
    const message = await client.fetchOne(String(uid), wanted, { uid: true });
    if (message && message.source && (await reading.take(message.source)))
      await client.messageFlagsAdd([uid], ["\\Seen"], { uid: true });
    if (performance.now() < handOverAt) continue;
    reached = uid;
    break;
  }
  // On a closed connection the library answers with nothing, which must not pass for an empty message.
  if (!client.usable) return { error: "The connection was lost." };
  await reading.reached({ folder, lastUid: reached });
  return { more: reached !== unread.at(-1) };
}

async function readAs(login: Login, config: SmtpConfig, reading: Reading): Promise<ReadingResult> {
  const { imapHost: host = "", imapPort: port = implicitTlsPort } = config;
  const secure = port === implicitTlsPort;
  const client = new ImapFlow({
    host,
    port,
    secure,
    doSTARTTLS: secure ? undefined : !isLoopback(host),
    auth: { ...login },
    logger: false,
    disableAutoIdle: true,
    connectionTimeout: timeoutMs,
    greetingTimeout: timeoutMs,
    socketTimeout: timeoutMs,
    maxLiteralSize: 2 * maxReportBytes,
  });
  // The command under way fails with the same error.
  client.on("error", () => {});
  const hangUp = (): void => client.close();
  const deadline = setTimeout(hangUp, longestReadingMs);
  reading.stopping?.addEventListener("abort", hangUp);
  try {
    reading.stopping?.throwIfAborted();
    await client.connect();
    const outcome = await readFolder(client, config, reading);
    await client.logout().catch(() => {});
    return outcome;
  } catch (thrown) {
    const { authenticationFailed, responseText, message } = thrown as ImapError;
    const error = toDetail(responseText ?? message, loginSecrets(login));
    return { error, refused: authenticationFailed === true };
  } finally {
    clearTimeout(deadline);
    reading.stopping?.removeEventListener("abort", hangUp);
    client.close();
  }
}

/** Reads some new mail without changing it, except that our own reports are marked as seen. */
export async function readMailbox(host: Host, config: SmtpConfig, reading: Reading): Promise<ReadingResult> {
  const { imapUser: user = "", imapPassword: pass } = config;
  if (pass) return readAs({ user, pass }, config, reading);
  const result = await withToken(
    oauthTokens(host, config),
    (accessToken) => readAs({ user, accessToken }, config, reading),
    ({ refused }) => refused === true,
  );
  if ("kind" in result) return { error: result.detail, refused: result.kind === "misconfigured" };
  return result.refused ? { ...result, error: `${tokenAdvice("IMAP")} ${result.error}` } : result;
}
