import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { testApi } from "#server/testing.ts";

it("saves a batch in order, and refuses each bad item alone", async () => {
  const api = testApi(await testContext());
  const save = (recipients: unknown[]): ReturnType<typeof api> =>
    api("POST", "/api/v1/recipients/batch", { recipients });
  const refused = (field: string): object => ({ error: { code: "invalid", details: [{ field }] } });
  const { body } = await save([
    { id: "batch", email: " Ada@Example.com ", attributes: { plan: "free" } },
    { id: "u_2", email: "nonsense" },
    { id: "u_3", phone: "12" },
    { name: "Nobody" },
    { id: "batch", attributes: { seats: 2 } },
    { email: "ada@example.com", name: "Ada" },
  ]);
  const [created, updated] = [true, false].map((isNew) => ({ id: "batch", created: isNew }));
  expect(body.data).toMatchObject([
    created,
    refused("email"),
    refused("phone"),
    refused(""),
    updated,
    updated,
  ]);
  expect((await api("GET", "/api/v1/recipients/batch")).body).toMatchObject({
    email: "ada@example.com",
    name: "Ada",
    attributes: { plan: "free", seats: 2 },
  });

  const many = Array.from({ length: 1001 }, (_, n) => ({ id: `p${n}` }));
  expect((await save(many)).body.error.message).toContain("at most 1,000");
  // Opposite orders must not deadlock, or make anyone twice.
  const racing = await Promise.all([save(many.slice(1)), save(many.slice(1).toReversed())]);
  expect(racing.flatMap((answer) => answer.body.data).filter((item) => item.created)).toHaveLength(1000);
});
