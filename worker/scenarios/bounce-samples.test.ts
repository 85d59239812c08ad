import { existsSync, readFileSync } from "node:fs";
import PostalMime from "postal-mime";
import { expect, it } from "vitest";
import { startImap } from "#e2e/emulators/imap.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { readReportMailboxes } from "#server/providers/reports/mailboxes.ts";
import { runUntilIdle } from "../testing.ts";
import { openShop } from "./testing.ts";
import { started } from "#server/channels/testing.ts";

const samples = "../shared/samples/bounces-wide";
const address = String.raw`([\w.+=?-]+@[\w-]+(?:\.[\w-]+)+)`;

/** Whom the sample's message was for. The labels do not say, so this is found without the code under test. */
async function recipientOf(raw: Buffer): Promise<string> {
  const whole = raw.toString("latin1");
  const { text = "" } = await PostalMime.parse(raw);
  const places: [string, string][] = [
    [whole.slice(whole.search(/\n\r?\n/)), String.raw`^(?:Original|Final)-Recipient:(?:.*;)?[ <]*`],
    [whole, "^X-Failed-Recipients: *"],
    [text, String.raw`(?:emailAddress|recipients)\W+`],
    [text, String.raw`(?:^[\s>*"]*|RCPT TO: ?)<?`],
    [text, String.raw`^(?!\s*(?:from|to):|.*contact).*?[\s<(]`],
  ];
  const found = places.map(([where, before]) => new RegExp(before + address, "im").exec(where)?.[1]);
  return found.find(Boolean)?.toLowerCase() ?? "someone@example.com";
}

/** The sample as it would arrive at our return path. */
function addressedTo(returnPath: string, raw: Buffer): string {
  const mail = raw.toString("latin1").replace(/^From .*\r?\n/, "");
  return `Delivered-To: ${returnPath}\r\n${mail}`;
}

it.skipIf(!existsSync(samples))(
  "reads public samples of bounces from the mailbox",
  async () => {
    const shop = await openShop();
    const imap = await started(startImap());
    const returnPaths: string[] = [];
    const smtp = await shop.provider("mail", (options) =>
      startSmtp({ ...options, onEnvelope: ({ from }) => returnPaths.push(from) }),
    );
    await shop.api(
      "PUT",
      "/providers/mail",
      smtp.providerBody({ returnPath: "b@shop.example", ...imap.config }),
    );

    const [, ...rows] = readFileSync(`${samples}/labels.tsv`, "utf8").trim().split("\n");
    const cases = [];
    for (const [file = "", , reason = "", hard] of rows.map((row) => row.split("\t"))) {
      const raw = readFileSync(`${samples}/${file}`);
      const notificationId = await shop.send({ id: file, email: await recipientOf(raw) });
      cases.push({ file, reason, hard: hard === "yes", raw, notificationId });
    }
    await runUntilIdle(shop.ctx);
    const sent = new Map((await shop.deliveries()).map(({ notificationId, id }) => [notificationId, id]));
    const mail = cases.map(({ notificationId, raw }) => {
      const returnPath = returnPaths.find((path) => path.includes(`+${sent.get(notificationId)}.`));
      return imap.add(addressedTo(returnPath!, raw));
    });
    const lastUid = async (): Promise<number> =>
      Number((await shop.ctx.prisma.reportMailbox.findFirst())?.lastUid);
    while ((await lastUid()) !== mail.at(-1)?.uid) {
      shop.ctx.clock.advance({ seconds: 30 });
      await readReportMailboxes(shop.ctx);
    }

    const results = [];
    for (const { notificationId, file, reason, hard } of cases) {
      const { state, detail, timeline } = await shop.api("GET", `/deliveries/${sent.get(notificationId)}`);
      const delayed = (timeline as { type: string }[]).some(({ type }) => type === "delayed");
      const dead = state === "bounced";
      results.push({ file, reason, hard, dead, detail, noticed: dead || delayed || state === "failed" });
    }
    const hard = results.filter((one) => one.hard);
    const isFailure = ({ reason }: { reason: string }): boolean =>
      !/^(?:delivered|vacation|feedback)$/.test(reason);
    const failures = results.filter(isFailure);
    expect(hard.filter(({ dead }) => dead).length / hard.length).toBeGreaterThanOrEqual(0.9);
    expect(failures.filter(({ noticed }) => noticed).length / failures.length).toBeGreaterThanOrEqual(0.9);
    expect(results.filter((one) => one.noticed && !isFailure(one))).toEqual([]);
    // The labels call some reports soft in which the server says plainly that the user is unknown or disabled.
    const plain = /user unknown|unknown user|no such user|does not exist|doesn't have a|disabled|inactive/i;
    const excused = ({ reason, detail }: { reason: string; detail: string }): boolean =>
      /^(?:filtered|suspend)$/.test(reason) && plain.test(detail);
    expect(results.filter((one) => one.dead && !one.hard && !excused(one))).toEqual([]);
  },
  120_000,
);
