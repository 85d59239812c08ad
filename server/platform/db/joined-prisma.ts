import { PrismaPg } from "@prisma/adapter-pg";
import pLimit from "p-limit";
import pg from "pg";
import { PrismaClient } from "../generated/client.ts";

type Adapter = Awaited<ReturnType<PrismaPg["connect"]>>;
type Join = <Result>(
  client: pg.PoolClient,
  work: (prisma: PrismaClient) => Promise<Result>,
) => Promise<Result>;

/** The longest that a timer can wait. The transaction's owner decides when it has taken too long. */
const noTimeLimit = { maxWait: 2 ** 31 - 1, timeout: 2 ** 31 - 1 };

export function prismaAdapter(pool: pg.Pool): PrismaPg {
  return new PrismaPg(pool, { schema: "belfry" });
}

/** Prisma's own adapter, with every statement sent to one connection. Its pool never opens another. */
function adapterOn(client: pg.PoolClient): Promise<Adapter> {
  return prismaAdapter(Object.assign(new pg.Pool(), { query: client.query.bind(client) })).connect();
}

/**
 * Returns what gives `work` a Prisma client inside the transaction that is open on `client`. A client for each
 * connection would cost megabytes, so there is one, whose adapter answers the start of a transaction with ours.
 */
export function createJoinedPrisma(pool: pg.Pool): Join {
  let joining: Adapter;
  const ownersJob = (): Promise<void> => Promise.resolve();
  const startTransaction: Adapter["startTransaction"] = () =>
    // With `usePhantomQuery`, Prisma sends no COMMIT or ROLLBACK.
    Promise.resolve(
      Object.assign(joining, { options: { usePhantomQuery: true }, commit: ownersJob, rollback: ownersJob }),
    );
  const factory = prismaAdapter(pool);
  const connect = async (): Promise<Adapter> => Object.assign(await factory.connect(), { startTransaction });
  const prisma = new PrismaClient({
    adapter: { provider: factory.provider, adapterName: factory.adapterName, connect },
  });

  // The adapter is not told whose transaction starts, so they start one at a time. That waits for no statement.
  const inTurn = pLimit(1);
  return (client, work) =>
    new Promise((resolve, reject) => {
      inTurn(async () => {
        joining = await adapterOn(client);
        await new Promise<void>((started) => {
          const run = (joined: unknown): ReturnType<typeof work> => {
            started();
            return work(joined as PrismaClient);
          };
          void prisma.$transaction(run, noTimeLimit).then(resolve, reject).finally(started);
        });
      }).catch(reject);
    });
}
