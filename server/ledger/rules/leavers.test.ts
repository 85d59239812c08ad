import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { runFor } from "#worker/testing.ts";
import { dryRun } from "#server/insight/support/dry-run.ts";
import { whyNot } from "#server/insight/support/why-not.ts";
import { addPeople } from "#server/sending/campaigns/testing.ts";

it("stops whoever leaves its list while it drips, unless it still includes them some other way", async () => {
  const shop = await openShop();
  const { ctx, api } = shop;
  const smtp = await shop.provider("mail", startSmtp);
  const ids = ["stays", "leaves", "on-two", "leaves-both", "in-segment", "returns"];
  await addPeople(ctx, "early", 3);
  await addPeople(
    ctx,
    "news",
    ids.map((id) => ({ id, attributes: { vip: id === "in-segment" } })),
  );
  await addPeople(ctx, "deals", [{ id: "on-two" }, { id: "leaves-both" }]);
  await addPeople(ctx, "club", [{ id: "through-segment" }]);
  await addPeople(ctx, "other", [{ id: "stays" }, { id: "leaves" }]);
  await addPeople(ctx, "deleted", [{ id: "list-deleted" }]);
  await api("PUT", "/segments/vips", {
    name: "VIPs",
    filter: { field: "attributes.vip", op: "eq", value: true },
  });
  await api("PUT", "/segments/members", {
    name: "Members",
    filter: { all: [{ field: "list", op: "in", value: ["club"] }] },
  });
  const lists = ["early", "news", "deals", "deleted"].map((list) => ({ list }));
  const audience = { include: [...lists, { segment: "vips" }, { segment: "members" }] };
  const plan = { name: "News", template: "news", channels: ["email"], audience, ratePerSecond: 0.2 };
  const { id: campaign } = await api("POST", "/campaigns", plan);
  await api("POST", `/campaigns/${campaign}/start`);
  await runFor(ctx, { seconds: 1 });

  for (const id of ids.slice(1)) await api("DELETE", `/lists/news/members/${id}`);
  await api("PUT", "/lists/news/members/returns", {});
  await api("DELETE", "/lists/deals/members/leaves-both");
  await api("DELETE", "/lists/club/members/through-segment");
  for (const id of ["stays", "leaves"]) await api("DELETE", `/lists/other/members/${id}`);
  await api("DELETE", "/lists/deleted");
  expect((await whyNot(ctx, { id: "leaves", campaign })).explanation).toContain("left the campaign's list");
  expect((await whyNot(ctx, { id: "on-two", campaign })).verdict).toBe("not_reached_yet");
  expect((await dryRun(ctx, { id: "leaves", campaign })).channels).toMatchObject([{ reason: "left_list" }]);

  await runFor(ctx, { minutes: 2 }, { chores: 2 });
  expect(smtp.received.map(({ to }) => to.split("@")[0]).slice(3)).toEqual([
    "stays",
    "on-two",
    "in-segment",
    "returns",
    "list-deleted",
  ]);
  expect(await api("GET", `/campaigns/${campaign}`)).toMatchObject({
    state: "finished",
    counts: { suppressed: 3 },
  });
  expect((await whyNot(ctx, { id: "leaves", campaign })).explanation).toMatch(
    /^Not sent: the application took them off the list news .*through the API/,
  );
});
