import { dkimVerify } from "mailauth";
import { expect, it, onTestFinished } from "vitest";
import { until } from "#e2e/belfry.ts";
import { startImap } from "#e2e/emulators/imap.ts";
import { preparePostfix, startPostfix } from "#e2e/postfix.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { started } from "../../testing.ts";

it(
  "signs mail that survives a real Postfix, and reads its bounces",
  { timeout: 300_000 },
  async ({ skip }) => {
    const obstacle = preparePostfix();
    skip(obstacle !== undefined, obstacle);
    const postfix = await startPostfix(["ada@customer.example", "bounces@shop.example"]);
    onTestFinished(() => postfix.close());
    const imap = await started(startImap());
    const shop = await openShop();
    const { dkimRecord } = await shop.api("PUT", "/providers/mail", {
      type: "smtp",
      config: {
        host: "127.0.0.1",
        port: postfix.port,
        from: "Zoë's Shop <hello@shop.example>",
        dkimSelector: "belfry",
        returnPath: "bounces@shop.example",
        ...imap.config,
      },
    });
    const email = {
      subject: `Grüße  ${"and more ".repeat(20)}`,
      html: "<p>News</p>",
      text: ".\n..dots \t\n\n\n",
    };
    await shop.api("PUT", "/templates/letter", { category: "marketing", content: { en: { email } } });

    const copied = { template: "letter", email: { cc: ["left@customer.example"] } };
    const arrives = await shop.send({ email: "ada@customer.example" }, copied);
    const bounces = await shop.sendNow({ email: "nobody@customer.example" });
    await until("both bounces are back", () => postfix.delivered("bounces@shop.example").length === 2);
    await until("Ada has hers", () => postfix.delivered("ada@customer.example").length === 1);

    const resolver = (name: string): Promise<string[][]> =>
      Promise.resolve(name === dkimRecord.name ? [[dkimRecord.value]] : []);
    const { results } = await dkimVerify(postfix.delivered("ada@customer.example")[0]!, { resolver });
    expect(results).toMatchObject([
      {
        signingDomain: "shop.example",
        status: { result: "pass" },
        signingHeaders: { keys: expect.stringMatching(/List-Unsubscribe: List-Unsubscribe-Post/i) },
      },
    ]);

    for (const report of postfix.delivered("bounces@shop.example")) imap.add(report);
    shop.ctx.clock.advance({ seconds: 30 });
    await runUntilIdle(shop.ctx);
    expect(await shop.delivery(bounces)).toMatchObject({ state: "bounced", reason: "hard_bounce" });
    expect(await shop.delivery(arrives)).toMatchObject({ state: "sent" });
    const suppressed: { address: string }[] = (await shop.api("GET", "/suppressions")).data;
    expect(suppressed.map(({ address }) => address).toSorted()).toEqual([
      "left@customer.example",
      "nobody@customer.example",
    ]);
  },
);
