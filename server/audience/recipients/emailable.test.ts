import { expect, it } from "vitest";
import { importFile } from "../imports/testing.ts";
import { testApi } from "#server/testing.ts";
import { testContext } from "#server/platform/runtime/testing.ts";

it("counts and lists as emailable only the subscribers whom marketing email may go to", async () => {
  const ctx = await testContext();
  const api = testApi(ctx);
  const ids = ["in", "quiet", "left", "blocked", "channel", "category", "gone"];
  const rows = ids.map((id) => `${id},${id}@example.com,`);
  await importFile(ctx, ["id,email,phone", ...rows, "texted,,+442079460958"].join("\n"), { list: "news" });
  const choices = {
    quiet: { channels: { sms: false } },
    left: { allMarketing: false },
    channel: { channels: { email: false } },
    category: { categories: { marketing: { email: false } } },
  };
  for (const [id, choice] of Object.entries(choices))
    expect((await api("PATCH", `/api/v1/recipients/${id}/preferences`, choice)).status).toBe(200);
  await api("POST", "/api/v1/suppressions", { address: "blocked@example.com" });
  await api("DELETE", "/api/v1/lists/news/members/gone");

  const filter = "list=news&state=emailable";
  expect((await api("GET", `/api/v1/recipient-count?${filter}`)).body).toEqual({ count: 2 });
  expect((await api("GET", `/api/v1/recipients?${filter}`)).body.data).toMatchObject([
    { id: "quiet" },
    { id: "in" },
  ]);
  expect((await api("GET", "/api/v1/recipients?state=emailable")).status).toBe(422);
});
