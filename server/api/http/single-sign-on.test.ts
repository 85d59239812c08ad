import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { invite } from "#server/sending/team-mail/invitations.ts";
import { removeMember } from "#server/workspace/team/members.ts";
import { memberFor } from "./single-sign-on.ts";
import { addMember } from "#server/workspace/team/testing.ts";

const oidc = { issuer: "https://id.example", clientId: "", clientSecret: "", domains: ["shop.example"] };

it("admits members, the invited and an allowed domain, and only with a verified address", async () => {
  const ctx = await testContext();
  await addMember(ctx, "owner");
  const roleOf = async (email: string, claims?: object): Promise<string> => {
    const member = await memberFor(ctx, oidc, {
      sub: email.toLowerCase(),
      email,
      email_verified: true,
      ...claims,
    });
    return typeof member === "string" ? member : member.role;
  };

  for (const verified of [false, "false", undefined]) {
    expect(await roleOf("owner@example.com", { email_verified: verified })).toBe("unverified");
  }
  expect(await roleOf("Owner@Example.com")).toBe("owner");
  expect(await roleOf("owner@example.com", { sub: "a new employee" })).toBe("other_account");
  expect(await roleOf("renamed@example.com", { sub: "owner@example.com" })).toBe("owner");
  for (const email of ["ada@example.com", "ada@notshop.example", "ada@shop.example.org"]) {
    expect(await roleOf(email)).toBe("uninvited");
  }

  expect(await roleOf("bo@shop.example")).toBe("viewer");
  await removeMember(ctx, { email: "bo@shop.example" });
  expect(await roleOf("bo@shop.example")).toBe("uninvited");
  await invite(ctx, { email: "bo@shop.example", role: "support" });
  expect(await roleOf("bo@shop.example")).toBe("support");
});
