import { expect, it } from "vitest";
import { addPeople, putEmail } from "./sending/campaigns/testing.ts";
import { Overtaken } from "./workspace/access/revision.ts";
import { testContext } from "./platform/runtime/testing.ts";
import { appRouter, consoleProcedures } from "./api/routes.ts";
import { addMember } from "./workspace/team/testing.ts";
import { testApi } from "./testing.ts";

/** The console's changes that have no `revision`, by the reason why they cannot replace what their user never saw. */
const needNone = {
  "It makes something new, and refuses a key that is taken.": `
    campaigns.create campaigns.duplicate campaigns.followUp campaigns.rehearse keys.create recipients.add
    team.createFirstOwner team.invitations.create team.invitations.accept team.members.createResetLink
    templates.uploadImage preferences.createLinks inbox.token`,
  "It sends something, and edits nothing.": `
    notifications.send providers.sendTest templates.testSend webhooks.test webhooks.replay deliveries.replay
    operations.testAlert team.passwordReset.request`,
  "It sets one state, which its button names.": `
    campaigns.pause campaigns.cancel campaigns.unschedule campaigns.chooseWinner imports.cancel
    operations.pause operations.resume templates.restore templates.unlock preferences.suppress preferences.lift
    recipients.lists.removeMember notifications.dismiss keys.rotate webhooks.rotate
    team.members.clearTwoFactor`,
  "It removes something that nobody can edit.": `providers.clearSandbox recipients.removeDevice`,
  "It changes only the caller's own sign-in.": `team.passwordReset.complete`,
  "Its input holds all that it acts on, or says how far the user saw.": `
    campaigns.requestApproval campaigns.approve deliveries.deadLetters.replay deliveries.deadLetters.discard
    imports.start recipients.act`,
  "The console uses it only to make a starter template that is missing.": `templates.put`,
};

const mutations = consoleProcedures.filter(
  ({ writes, operation }) => writes && operation.permission !== "read",
);

it("has a revision, or a reason for none, for every change that the console can make", () => {
  const without = mutations.filter(({ operation }) => !operation.checksRevision).map(({ path }) => path);
  const excused = Object.values(needNone).flatMap((paths) => paths.trim().split(/\s+/));
  expect(without.toSorted()).toEqual(excused.toSorted());
});

type Call = (path: string, input?: object) => Promise<Record<string, unknown>>;

interface Case {
  /** Gives what the console would have shown. */
  open: () => Promise<object>;
  /** Two different changes. A colleague makes the first. */
  inputs: [object, object];
  /** The operation by which the colleague does, if it is another. */
  rival?: string;
}

const email = (subject: string): object => ({
  category: "marketing",
  content: { en: { email: { subject, markdown: "Hello" } } },
});

async function workspace(): Promise<{ call: Call; cases: Record<string, Case> }> {
  const ctx = await testContext();
  const caller = appRouter.createCaller(await addMember(ctx, "owner"));
  const call: Call = (path, input = {}) =>
    (path.split(".").reduce<unknown>((at, name) => (at as never)[name], caller) as (given: object) => never)(
      input,
    );
  await addMember(ctx, "viewer", "vi");
  await addPeople(ctx, "all", [{ id: "ada" }]);
  for (const key of ["news", "a", "b", "c", "d", "e"]) await putEmail(ctx, key, "News");
  const draft = { name: "News", template: "news", audience: { list: "all" } };
  const [one, other] = [await call("campaigns.create", draft), await call("campaigns.create", draft)];
  const key = await call("keys.create", { name: "Shop" });

  const both = (make: (name: string) => object): [object, object] => [make("Theirs"), make("Mine")];
  const made = (path: string, make: (name: string) => object): Case => ({
    open: () => call(path, make("First")),
    inputs: both(make),
  });
  const segment = (id: string) => (name: string) => ({
    key: id,
    name,
    filter: { field: "name", op: "exists" },
  });
  const template = (id: string, input: object): Case => ({
    open: () => call("templates.saveDraft", { key: id, definition: email("First") }),
    rival: "templates.saveDraft",
    inputs: [
      { key: id, definition: email("Theirs") },
      { key: id, ...input },
    ],
  });
  const removal = (rival: string, subject: object, make: (name: string) => object): Case => ({
    open: () => call(rival, { ...subject, ...make("First") }),
    rival,
    inputs: [{ ...subject, ...make("Theirs") }, subject],
  });
  const rotated = await call("keys.create", { name: "Old" });
  await addMember(ctx, "viewer", "leaver");
  const leaver = { email: "leaver@example.com" };
  const cases: Record<string, Case> = {
    "keys.revoke": {
      open: async () => rotated,
      rival: "keys.rotate",
      inputs: [{ id: rotated.id }, { id: rotated.id }],
    },
    "providers.remove": removal("providers.put", { key: "spare" }, (name) => ({
      type: "smtp",
      config: { host: "127.0.0.1", port: 9, from: `${name}@example.com` },
    })),
    "recipients.delete": removal("recipients.put", { id: "cy" }, (name) => ({ name })),
    "recipients.lists.delete": {
      open: () => call("recipients.lists.put", { key: "empty", name: "Empty" }),
      rival: "recipients.lists.putMember",
      inputs: [{ key: "empty", id: "ada" }, { key: "empty" }],
    },
    "team.invitations.revoke": removal("team.invitations.create", { email: "new@example.com" }, (name) => ({
      role: name === "First" ? "viewer" : "support",
    })),
    "team.members.remove": removal("team.members.changeRole", leaver, (name) => ({
      role: name === "First" ? "viewer" : "support",
    })),
    "templates.deleteCategory": removal("templates.putCategory", { key: "offers" }, (name) => ({ name })),
    "webhooks.delete": removal("webhooks.put", { key: "old" }, (name) => ({
      url: `http://127.0.0.1:9/${name}`,
    })),
    "campaigns.update": made("campaigns.update", (name) => ({ id: one.id, name })),
    "campaigns.delete": {
      open: async () => other,
      rival: "campaigns.update",
      inputs: [{ id: other.id, holdOutPercent: 5 }, { id: other.id }],
    },
    "keys.update": made("keys.update", (name) => ({ id: key.id, name })),
    "preferences.update": made("preferences.update", (name) => ({ id: "ada", maxPerWeek: name.length })),
    "providers.put": made("providers.put", (name) => ({
      key: "mail",
      type: "smtp",
      config: { host: "127.0.0.1", port: 9, from: `${name}@example.com` },
    })),
    "recipients.put": made("recipients.put", (name) => ({ id: "ada", name })),
    "recipients.lists.put": made("recipients.lists.put", (name) => ({ key: "all", name })),
    "recipients.lists.putMember": {
      open: () => call("recipients.lists.putMember", { key: "all", id: "ada" }),
      rival: "recipients.lists.removeMember",
      inputs: both(() => ({ key: "all", id: "ada" })),
    },
    "segments.put": made("segments.put", segment("some")),
    "segments.delete": {
      open: () => call("segments.put", segment("old")("First")),
      rival: "segments.put",
      inputs: [segment("old")("Theirs"), { key: "old" }],
    },
    "settings.update": made("settings.update", (name) => ({ approvalAbove: name.length })),
    "team.members.changeRole": {
      open: async () => ({ role: "viewer" }),
      inputs: [
        { email: "vi@example.com", role: "marketer" },
        { email: "vi@example.com", role: "developer" },
      ],
    },
    "templates.saveDraft": template("a", { definition: email("Mine") }),
    "templates.discardDraft": template("b", {}),
    "templates.publish": template("c", {}),
    "templates.rollBack": template("d", { number: 1 }),
    "templates.archive": template("e", {}),
    "templates.updateBrand": made("templates.updateBrand", (name) => ({ name })),
    "templates.putCategory": made("templates.putCategory", (name) => ({ key: "tips", name })),
    "webhooks.put": made("webhooks.put", (name) => ({ key: "shop", url: `http://127.0.0.1:9/${name}` })),
  };
  return { call, cases };
}

const refusalOf = (answer: Promise<unknown>): Promise<unknown> =>
  answer.then(
    () => undefined,
    (error: Error) => error.cause,
  );

it("refuses each change whose subject a colleague has changed, until their work has been seen", async () => {
  const { call, cases } = await workspace();
  const checked = mutations.filter(({ operation }) => operation.checksRevision).map(({ path }) => path);
  // These have tests of their own, in reviews.test.ts and resend.test.ts.
  expect(
    [...Object.keys(cases), "campaigns.start", "campaigns.resume", "deliveries.resend"].toSorted(),
  ).toEqual(checked.toSorted());

  for (const [path, { open, inputs, rival = path }] of Object.entries(cases)) {
    const seen = await open();
    await call(rival, checked.includes(rival) ? { ...inputs[0], seen } : inputs[0]);
    const refusal = await refusalOf(call(path, { ...inputs[1], seen }));
    expect([path, refusal]).toEqual([path, expect.any(Overtaken)]);
    // This passes only if the refusal wrote nothing.
    await call(path, { ...inputs[1], seen: { ...seen, ...(refusal as Overtaken).current } });
  }
});

it("lets exactly one of two saves at the same moment through", async () => {
  const { call, cases } = await workspace();
  for (const [path, { open, inputs, rival = path }] of Object.entries(cases)) {
    if (rival !== path) continue;
    const seen = await open();
    const refusals = await Promise.all(inputs.map((input) => refusalOf(call(path, { ...input, seen }))));
    expect([path, refusals.filter(Boolean)]).toEqual([path, [expect.any(Overtaken)]]);
  }
});

it("notices a cleared setting and a new secret, and brings back nothing that was removed", async () => {
  const { call } = await workspace();
  const settings = await call("settings.update", { approvalAbove: 5 });
  await call("settings.update", { approvalAbove: null });
  expect(await refusalOf(call("settings.update", { approvalAbove: 9, seen: settings }))).toMatchObject({
    current: { approvalAbove: null },
  });

  const provider = (password: string, weight = 1): Promise<Record<string, unknown>> =>
    call("providers.put", {
      key: "mail",
      type: "smtp",
      weight,
      config: { host: "127.0.0.1", port: 9, from: "shop@example.com", user: "shop", password },
    });
  const { secretsStamp } = await provider("first");
  expect((await provider("first", 2)).secretsStamp).toBe(secretsStamp);
  expect((await provider("second")).secretsStamp).not.toBe(secretsStamp);

  const list = await call("recipients.lists.put", { key: "old", name: "Old" });
  await call("recipients.lists.delete", { key: "old" });
  await expect(call("recipients.lists.put", { key: "old", name: "New", seen: list })).rejects.toThrow(
    "removed",
  );
  const person = await call("recipients.put", { id: "bo", email: "bo@example.com" });
  await call("recipients.delete", { id: "bo" });
  await expect(call("recipients.put", { id: "bo", name: "Bo", seen: person })).rejects.toThrow(
    "no recipient",
  );
});

it("publishes nothing of an archived template until it is restored", async () => {
  const api = testApi(await testContext());
  const path = "/api/v1/templates/news";
  for (const subject of ["One", "Two"]) await api("PUT", path, email(subject));
  await api("PUT", `${path}/draft`, { definition: email("Three") });
  await api("DELETE", path);
  const answers = [
    await api("POST", `${path}/publish`, {}),
    await api("POST", `${path}/versions/1/rollback`, {}),
    await api("PUT", path, email("Four")),
  ];
  for (const { status, body } of answers)
    expect([status, body.error.message]).toEqual([409, expect.stringContaining("Restore it")]);
  expect((await api("GET", path)).body).toMatchObject({ version: 2, archivedAt: expect.any(String) });
  await api("POST", `${path}/restore`, {});
  expect((await api("POST", `${path}/publish`, {})).body.version).toBe(3);
});

it("acts on nobody who came to match after the count was shown", async () => {
  const { call } = await workspace();
  await call("recipients.put", { id: "late", email: "late@example.com" });
  const everyone = { action: { type: "delete" }, filter: {} };
  await expect(call("recipients.act", { ...everyone, atMost: 1 })).rejects.toThrow("2 people match");
  expect(await call("recipients.act", { ...everyone, atMost: 2 })).toMatchObject({ processed: 2 });
});
