import type { Belfry } from "#e2e/belfry.ts";
import { runCampaign } from "../campaign.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";
import { targets } from "../targets.ts";
import { addGroup, startSending } from "../workspace.ts";

interface Sizes {
  total: number;
  deliveries: number;
  slots: number;
}

/** Every table of Belfry and of its queue, with indexes, TOAST and free space, and with no vacuum to flatter it. */
async function sizesOf(belfry: Belfry): Promise<Sizes> {
  const [sizes] = await belfry.sql<Sizes>(`
    select sum(bytes)::float8 as total, sum(bytes) filter (where relname ~ '^deliveries_\\d+$')::float8 as deliveries,
      sum(bytes) filter (where relname = 'frequency_slots')::float8 as slots
    from pg_class, pg_total_relation_size(oid) bytes
    where relkind = 'r' and relnamespace::regnamespace::text in ('belfry', 'belfry_queue')`);
  return sizes as Sizes;
}

/** What the tables grow by in two SMTP campaigns to the same people. The first also makes each one's frequency slots. */
export const run: Row = async function* (bench) {
  const size = bench.quick ? 10_000 : 100_000;
  const sending = await startSending(bench, "smtp");
  await addGroup(sending.belfry, "reader", size);
  for (const which of ["first", "second"]) {
    const before = await sizesOf(sending.belfry);
    await runCampaign(sending, { group: "reader", size, type: "smtp" }, "SMTP");
    const after = await sizesOf(sending.belfry);
    const each = (part: keyof Sizes): number => (after[part] - before[part]) / size;
    const label = `disk for each message of a ${which} campaign to ${counted(size)}`;
    yield { label, value: each("total"), unit: "B", targets: targets.bytesPerMessage };
    yield { label: "  of which deliveries, with their indexes", value: each("deliveries"), unit: "B" };
    yield { label: "  of which frequency slots", value: each("slots"), unit: "B" };
  }
};
