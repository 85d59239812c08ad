import { expect, it } from "vitest";
import { createKey, revokeKey, rotateKey, updateKey } from "#server/workspace/keys/keys.ts";
import { openShop } from "#server/audience/consent/testing.ts";
import { changeRole, removeMember } from "#server/workspace/team/members.ts";
import { addMember } from "#server/workspace/team/testing.ts";
import { createInboxToken } from "./operations.ts";
import { endOrphanedConnections, openLiveConnection } from "./live.ts";
import { readToken } from "./tokens.ts";

/** A token, and what should end it. */
type Case = [string, () => Promise<unknown>];

const bearer = (token: string): Record<string, string> => ({ authorization: `Bearer ${token}` });

it("ends a token, and its connection, with the member or the key that made it", async () => {
  const { ctx, call, history } = await openShop();
  const owner = await addMember(ctx, "owner");
  const byKey = async (end: (id: number) => Promise<unknown>): Promise<Case> => {
    const key = await createKey(owner, { name: "Shop" });
    const made = await call("POST", "/api/v1/recipients/ada/inbox/token", {}, bearer(key.token));
    return [made.body.token, () => end(key.id)];
  };
  const byMember = async (name: string, end: (email: string) => Promise<unknown>): Promise<Case> => {
    const member = await addMember(ctx, "developer", name);
    return [(await createInboxToken(member, { id: "ada" })).token, () => end(member.email)];
  };
  const cases = [
    await byKey((id) => revokeKey(owner, { id })),
    await byKey((id) => rotateKey(owner, { id, overlapSeconds: 0 })),
    await byKey((id) => updateKey(owner, { id, scopes: ["read"] })),
    await byMember("removed", (email) => removeMember(owner, { email })),
    await byMember("demoted", (email) => changeRole(owner, { email, role: "support" })),
  ];
  for (const [token, end] of cases) {
    expect((await call("GET", "/api/inbox/items", undefined, bearer(token))).status).toBe(200);
    const connection = await openLiveConnection(ctx, readToken(ctx, `Bearer ${token}`));
    await end();
    const change = await call("PATCH", "/api/inbox/preferences", { allMarketing: false }, bearer(token));
    expect(change.status).toBe(401);
    await endOrphanedConnections(ctx);
    expect(await new Response(connection).text()).toContain("token_expired");
  }
  expect(await history("ada")).toEqual([]);

  const [token, rotate] = await byKey((id) => rotateKey(owner, { id }));
  await rotate();
  expect((await call("GET", "/api/inbox/items", undefined, bearer(token))).status).toBe(200);
});
