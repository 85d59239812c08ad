import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { type Policy, startSes } from "#e2e/emulators/ses.ts";
import { openShop, person, range } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { connected, sampleMessage } from "../../testing.ts";

const manual = readFileSync(new URL("../../../../docs/providers/ses.md", import.meta.url), "utf8");
const documented = JSON.parse(/```json\n(.*?)```/s.exec(manual)?.[1] ?? "") as Policy;

it("sends singly and in bulk under the manual's policy", async () => {
  const [ses, connection] = await connected(startSes({ policy: documented }), { configurationSet: "belfry" });
  await connection.sendOne(sampleMessage("email"));
  await connection.send([sampleMessage("email", 2), sampleMessage("email", 3)]);
  expect(ses.requests.map((recipients) => recipients.length)).toEqual([1, 2]);
});

it.each<[string, Policy["Statement"][number]]>([
  ["an action", { Action: ["ses:SendEmail", "ses:SendBulkEmail"], Resource: ["*"] }],
  ["the template", { Action: ["ses:Send*"], Resource: ["arn:aws:ses:*:*:identity/*"] }],
])("sends each email once, on its own, when the policy for bulk sends lacks %s", async (_, statement) => {
  const shop = await openShop();
  const ses = await shop.provider("mail", (options) =>
    startSes({ ...options, policy: { Statement: [statement] } }),
  );
  for (const n of range(12)) await shop.send(person(n));
  await runUntilIdle(shop.ctx);
  expect(await shop.totals()).toEqual({ sent: 12 });
  expect(ses.requests.map((recipients) => recipients.length)).toEqual(Array(12).fill(1));
  expect((await shop.api("GET", "/alerts")).data).toEqual([]);
});

it.each([{ secret: true }, { urgent: true }])(
  "keeps SES's click tracking off the links of %j",
  async (mark) => {
    const [ses, connection] = await connected(startSes({ tracksClicks: true }));
    const html = '<abbr title="x">Hi</abbr><A\nclass="b" href="https://shop.example/reset?t=1">Reset</A>';
    const content = { subject: "Reset", html, text: "" };
    const marked = (n: number): ReturnType<typeof sampleMessage> =>
      sampleMessage("email", n, { content, ...mark });
    await connection.sendOne(marked(1));
    await connection.send([marked(2), marked(3)]);
    await connection.sendOne(sampleMessage("email", 4, { content }));
    const read = await Promise.all(ses.received.map((one) => ses.read(one)));
    expect(read.map((one) => one.html)).toEqual([html, html, html, expect.stringContaining("awstrack")]);
  },
);
