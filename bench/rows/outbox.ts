import pg from "pg";
import { runningUrl } from "#bin/postgres/server.ts";
import { confirmSends } from "../confirm.ts";
import { rateOf } from "../measure.ts";
import { inParallel } from "../parallel.ts";
import type { Figure, Row } from "../row.ts";
import { counted } from "../table.ts";
import { addGroup, startSending } from "../workspace.ts";

const connections = 16;
const notify =
  "select belfry.notify(template => 'receipt', recipient => 'buyer' || n, data => jsonb_build_object('orderId', n))";

/** `belfry.notify`, called as an application would. */
export const run: Row = async (bench) => {
  const size = bench.quick ? 5000 : 20_000;
  const sending = await startSending(bench, "smtp");
  const { belfry, sink } = sending;
  await addGroup(belfry, "buyer", size);
  const pool = new pg.Pool({ connectionString: runningUrl(belfry.dataDir), max: connections });
  const send = (first: number, last = first): Promise<unknown> =>
    pool.query(`${notify} from generate_series($1::int, $2) n`, [first, last]);

  async function rateToArrival(sendAll: () => Promise<unknown>): Promise<Omit<Figure, "label">> {
    await sink.expect("buyer");
    const rate = await rateOf(belfry, size, () => sendAll().then(() => sink.waitFor("buyer", size)));
    await confirmSends(sending, { group: "buyer", size });
    return rate;
  }

  try {
    const singly = await rateToArrival(() => inParallel(size, connections, send));
    const together = await rateToArrival(() => send(0, size - 1));
    return [
      { label: `belfry.notify to arrival, a commit each, ${connections} connections`, ...singly },
      { label: `the same, ${counted(size)} in one commit`, ...together },
    ];
  } finally {
    await pool.end();
  }
};
