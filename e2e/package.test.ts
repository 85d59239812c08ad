import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, it, onTestFinished } from "vitest";
import { buildLibrary, buildPages } from "#bin/checkout/steps.ts";
import { apiKey, owner } from "./belfry.ts";
import { startSmtp } from "./emulators/smtp.ts";
import { scratchFolder } from "./postgres.ts";
import { belfryForTest } from "./testing.ts";

const run = promisify(execFile);

function cookiesOf({ headers }: Response): string {
  return headers
    .getSetCookie()
    .map((cookie) => cookie.split(";")[0])
    .join("; ");
}

it("runs, sends and serves its console when installed from the tarball", { timeout: 600_000 }, async () => {
  await buildLibrary();
  await buildPages();
  // npm would leave a link out of the tarball without a word.
  expect(
    readdirSync(".next", { recursive: true, withFileTypes: true }).filter((entry) => entry.isSymbolicLink()),
  ).toEqual([]);

  const app = join(scratchFolder(), "app");
  const smtp = await startSmtp();
  onTestFinished(async () => {
    await smtp.close();
    rmSync(join(app, ".."), { recursive: true });
  });
  mkdirSync(app);
  const { stdout } = await run("npm", ["pack", "--ignore-scripts", "--silent", "--pack-destination", app]);
  // npm keeps those of our locked versions that the tarball needs, so a release elsewhere cannot fail this test.
  const { packages } = JSON.parse(readFileSync("package-lock.json", "utf8"));
  writeFileSync(
    join(app, "package-lock.json"),
    JSON.stringify({ lockfileVersion: 3, packages: { ...packages, "": {} } }),
  );
  writeFileSync(join(app, "package.json"), "{}");
  await run("npm", ["install", "--prefer-offline", "--ignore-scripts", "--silent", `./${stdout.trim()}`], {
    cwd: app,
  });
  expect(readdirSync(join(app, "node_modules"))).not.toContain("vitest");

  const belfry = await belfryForTest({ program: join(app, "node_modules/.bin/belfry") });
  await belfry.api("PUT", "/providers/mail", smtp.providerBody());
  const email = { subject: "Welcome", markdown: "Hello, {{ recipient.name }}." };
  await belfry.api("PUT", "/templates/welcome", { category: "transactional", content: { en: { email } } });
  const script = `
    import { createClient } from "belfry/client";
    import { Inbox } from "belfry/react";
    const belfry = createClient({ url: "${belfry.url}", apiKey: "${apiKey}" });
    await belfry.send({ template: "welcome", to: { id: "u_1", name: "Ada", email: "ada@example.com" } });`;
  await run(process.execPath, ["--input-type=module", "--eval", script], { cwd: app });
  await smtp.waitFor(1);
  expect((await smtp.read(smtp.received[0]!)).text).toContain("Hello, Ada.");

  await belfry.run(["types", join(app, "types.ts"), "--url", belfry.url]).ended;
  expect(readFileSync(join(app, "types.ts"), "utf8")).toContain("welcome: Record<string, never>;");

  const page = await (await fetch(`${belfry.url}/sign-in`)).text();
  const asset = await fetch(belfry.url + /\/_next\/static\/[^"]+\.js/.exec(page)?.[0]);
  const session = await fetch(`${belfry.url}/api/auth/csrf`);
  expect([asset.status, session.status]).toEqual([200, 200]);
  const headers = { cookie: cookiesOf(session) };
  const body = new URLSearchParams({ ...owner, ...((await session.json()) as object), json: "true" });
  headers.cookie = cookiesOf(
    await fetch(`${belfry.url}/api/auth/callback/credentials`, { method: "POST", headers, body }),
  );
  expect(await (await fetch(`${belfry.url}/manual`, { headers })).text()).toContain('href="/manual/sending"');
  expect(await (await fetch(`${belfry.url}/manual/sending`, { headers })).text()).toContain("<h2 id=");
  // Next has reported on its own start by now.
  expect(belfry.main.output()).not.toContain("next.config");
  for (const line of belfry.main.output().trim().split("\n"))
    expect(JSON.parse(line)).toHaveProperty("level");
});
