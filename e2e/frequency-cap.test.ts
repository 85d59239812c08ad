import { expect, it } from "vitest";
import { started } from "#server/channels/testing.ts";
import { until } from "./belfry.ts";
import { startSmtp } from "./emulators/smtp.ts";
import { allDeliveries } from "./ledger.ts";
import { belfryForTest } from "./testing.ts";
import { draftCampaign } from "./workspace.ts";

it("lets exactly the cap through when 200 campaigns reach one person at once on three workers, and their OTP too", async () => {
  const belfry = await belfryForTest({ args: ["web"] });
  const smtp = await started(startSmtp());
  const email = (subject: string): object => ({ en: { email: { subject, html: `<p>${subject}</p>` } } });
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  await belfry.api("PUT", "/templates/news", { category: "marketing", content: email("News") });
  await belfry.api("PUT", "/templates/otp", { category: "security", content: email("Code {{ data.code }}") });
  await belfry.api("PUT", "/recipients/ada", { email: "ada@example.com" });
  await belfry.api("PUT", "/lists/everyone", { name: "Everyone" });
  await belfry.api("PUT", "/lists/everyone/members/ada");
  const drafts = await Promise.all(
    Array.from({ length: 200 }, () => draftCampaign(belfry, "news", "everyone")),
  );
  await Promise.all([
    belfry.startWorker(),
    belfry.startWorker(["promotional"]),
    belfry.startWorker(["promotional"]),
  ]);

  await Promise.all(drafts.map((path) => belfry.api("POST", `${path}/start`)));
  await belfry.api("POST", "/notifications", { template: "otp", to: "ada", data: { code: "123456" } });
  const ended = await until(
    "all 201 deliveries have ended",
    async () => {
      const deliveries = await allDeliveries(belfry, "state=sent,suppressed");
      return deliveries.length === 201 && deliveries;
    },
    { timeoutMs: 120_000 },
  );

  const subjects = await Promise.all(
    smtp.received.map(async (message) => (await smtp.read(message)).subject!),
  );
  expect(subjects.toSorted()).toEqual(["Code 123456", "News", "News", "News", "News", "News"]);
  expect(ended.filter(({ reason }) => reason === "frequency_cap")).toHaveLength(195);
});
