import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { previewDefinition, previewTemplate } from "#server/sending/previews/preview.ts";
import { putTemplate } from "../publishing/publish.ts";
import { inTurn } from "./aside.ts";

const ids = Array.from({ length: 11_000 }, (_, id) => id);
const data = { ids, seen: ids.map((id) => id + 50_000) };
const category = "transactional";

/** How often the event loop came round while the work was under way. */
async function roundsDuring(work: Promise<unknown>): Promise<number> {
  let rounds = 0;
  const timer = setInterval(() => rounds++, 5);
  await work.finally(() => clearInterval(timer));
  return rounds;
}

it("answers others while a preview runs out of time, and says so", async () => {
  const ctx = await testContext();
  const body = '{{ data.ids | where_exp: "i", "data.seen contains i" | size }}';
  await putTemplate(ctx, { key: "slow", category, content: { en: { sms: { body } } } });
  const preview = previewTemplate(ctx, { key: "slow", data }).catch((error: Error) => error.message);
  expect(await roundsDuring(preview)).toBeGreaterThan(30);
  expect(await preview).toBe("content.en.sms: The template takes too long to render.");
  expect(await previewTemplate(ctx, { key: "slow", data: { ids: [1, 2], seen: [2] } })).toMatchObject({
    sms: { body: "1" },
  });
});

it("checks and builds a large definition elsewhere, with the same results and refusals", async () => {
  const ctx = await testContext();
  const long = `<p>${"Words. ".repeat(20_000)}</p>`;
  const preview = (html: string): ReturnType<typeof previewDefinition> =>
    previewDefinition(ctx, {
      definition: { category, content: { en: { email: { subject: "s", html: html + long } } } },
      data: { e: "+" },
    });
  expect((await preview("<p>https://a.example/?e={{ data.e }}</p>")).email?.text).toMatch(
    /^https:\/\/a.example\/\?e=%2B\n\nWords/,
  );
  expect((await preview("<a href={{ data.e }}>")).errors.email).toContain("inside an attribute's quotes");
  expect((await preview("{{ name }}")).problems).toMatchObject([{ line: 1, column: 4 }]);
});

it("lets the event loop come round between turns, also after one that fails", async () => {
  const order: string[] = [];
  const turn = (): void => {
    order.push("turn");
    setImmediate(() => order.push("other"));
    throw new Error("No");
  };
  const results = await Promise.allSettled([inTurn(turn), inTurn(turn), inTurn(() => order.join())]);
  expect(results).toMatchObject([
    { status: "rejected" },
    { status: "rejected" },
    { value: "turn,other,turn,other" },
  ]);
});
