import { expect, it } from "vitest";
import { testContext } from "./platform/runtime/testing.ts";
import { testApi } from "./testing.ts";

const rivals: Record<string, (name: string) => object> = {
  lists: (name) => ({ name }),
  segments: (name) => ({ name, filter: { field: "name", op: "exists" } }),
  categories: (name) => ({ name }),
  webhooks: (name) => ({ url: `http://127.0.0.1:9/${name}` }),
  providers: (name) => ({
    type: "smtp",
    config: { host: "127.0.0.1", port: 9, from: `${name}@example.com` },
  }),
};

it("lets only one of two people create the same key, and keeps what that one made", async () => {
  const api = testApi(await testContext());
  for (const [kind, bodyOf] of Object.entries(rivals)) {
    const path = `/api/v1/${kind}/news`;
    const answers = await Promise.all(
      ["ada", "bob"].map((name) => api("PUT", path, { ...bodyOf(name), createOnly: true })),
    );
    const [won, lost] = answers.toSorted((one, other) => one.status - other.status);
    expect([kind, won!.status, lost!.status]).toEqual([kind, 200, 409]);
    expect(lost!.body.error.details).toMatchObject([{ field: "key" }]);
    expect((await api("GET", path)).body).toEqual(won!.body);
    expect((await api("PUT", path, bodyOf("cy"))).status).toBe(200);
  }
});
