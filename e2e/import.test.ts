import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Import } from "#server/audience/imports/imports.ts";
import { until } from "./belfry.ts";
import { belfryForTest } from "./testing.ts";

it("imports from the command line with no worker running, and saves the rejected rows", async () => {
  const belfry = await belfryForTest({ args: ["web"] });
  const [file, rejected] = [join(belfry.dataDir, "people.csv"), join(belfry.dataDir, "rejected.csv")];
  writeFileSync(file, "Customer no;Email;Phone\nc1;ada@example.com;020 7946 0958\nc2;nope;\n");
  const flags = [
    "--list",
    "news",
    "--default-country",
    "GB",
    "--column",
    "Customer no=id",
    "--rejected",
    rejected,
  ];
  const command = belfry.run(["import", file, ...flags]);

  expect(await command.ended).toBe(2);
  expect(command.output()).toContain(
    'Row 3: "nope" is not an email address.\n1 created, 0 updated, 1 rejected.',
  );
  expect(readFileSync(rejected, "utf8")).toContain("c2,nope");
  expect(await belfry.api("GET", "/recipients/c1")).toMatchObject({
    phone: "+442079460958",
    lists: [{ key: "news" }],
  });
});

it("refuses an ambiguous file with the option that answers it, on the command line and in the API", async () => {
  const belfry = await belfryForTest();
  await belfry.api("PUT", "/recipients/1", { name: "Ada", email: "ada@example.com" });
  const [file, csv] = [
    join(belfry.dataDir, "other.csv"),
    "ID;Name;Email;VIP;Event newsletter\n1;Xia;xia@example.com;ja;nein\n",
  ];
  writeFileSync(file, csv);

  const refused = belfry.run(["import", file, "--list", "news"]);
  expect(await refused.ended).toBe(1);
  expect(refused.output()).toMatch(/--column 'Event newsletter=subscribed'.*belongs to Ada.*--ids ignore/s);
  expect(await belfry.api("GET", "/lists")).toMatchObject({ data: [] });

  async function post(query: string): Promise<Import> {
    const { id } = await belfry.api<Import>("POST", `/imports?${query}`, csv, { "content-type": "text/csv" });
    return until("the import's end", async () => {
      const found = await belfry.api<Import>("GET", `/imports/${id}`);
      return found.state !== "running" && found;
    });
  }
  expect((await post("ids=ignore")).error).toContain("set column=Event%20newsletter=subscribed");
  expect(await post("ids=ignore&column=Event%20newsletter=subscribed")).toMatchObject({
    created: 1,
    unsubscribed: 1,
  });

  const answered = belfry.run(["import", file, "--ids", "ignore", "--column", "Event newsletter=attribute"]);
  expect(await answered.ended).toBe(0);
  expect(answered.output()).toContain('stop nobody\'s marketing: "VIP", "Event newsletter"');
  expect(await belfry.api("GET", "/recipients/1")).toMatchObject({ email: "ada@example.com" });
});

it("finishes an import whose worker was killed, and counts each row once", async () => {
  const belfry = await belfryForTest({ args: ["web"] });
  const rows = 12_000;
  // The last row waits while this table has a row, so the worker is certain to die with the import half done.
  await belfry.sql(`
    create function public.wait() returns trigger language plpgsql
      as $$ begin while exists (select from public.held) loop perform pg_sleep(0.05); end loop; return new; end $$;
    create table public.held as select 1;
    create trigger wait before insert on belfry.recipients for each row
      when (new.email = 'p${rows - 1}@example.com') execute function public.wait()`);
  const csv = `email\n${Array.from({ length: rows }, (_, index) => `p${index}@example.com\n`).join("")}`;
  const { id } = await belfry.api<Import>("POST", "/imports?list=news", csv, { "content-type": "text/csv" });
  const progress = (): Promise<Import> => belfry.api<Import>("GET", `/imports/${id}`);

  const worker = await belfry.startWorker();
  await until("the first rows", async () => (await progress()).created > 0);
  await worker.kill();
  await belfry.sql("delete from public.held");
  expect((await progress()).state).toBe("running");

  await belfry.startWorker();
  await until("the import's end", async () => (await progress()).state !== "running");
  expect(await progress()).toMatchObject({ state: "done", created: rows, updated: 0, rejected: 0 });
  expect(await belfry.api("GET", "/lists/news")).toMatchObject({ counts: { subscribed: rows } });
});
