import { expect, it } from "vitest";
import { openShop, person } from "#worker/scenarios/testing.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { putTemplate } from "./publish.ts";
import { rollBack } from "./versions.ts";

it("lets a marketer put back a variable for as long as the application sends it", async () => {
  const shop = await openShop();
  const marketer = await addMember(shop.ctx, "marketer", "mia");
  const key = "receipt";
  const saying = (subject: string, expiresAfterSeconds: number): Parameters<typeof putTemplate>[1] => ({
    key,
    category: "transactional",
    expiresAfterSeconds,
    content: { en: { email: { subject, html: "<p>Thanks</p>" } } },
  });
  const send = (data: object): Promise<string> => shop.sendNow(person(1), { template: key, data });
  await putTemplate(shop.ctx, saying("Order {{ data.order.id }}", 600));
  await send({ order: { id: 7 } });
  await putTemplate(marketer, saying("Your order", 6000));
  await send({ order: { id: 8 } });
  expect(await rollBack(marketer, { key, number: 1 })).toMatchObject({ version: 3 });

  await putTemplate(marketer, saying("Your order", 600));
  await send({});
  await expect(rollBack(marketer, { key, number: 3 })).rejects.toThrow("It needs data.order.id");
});
