import { randomUUID } from "node:crypto";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";

// Every lane of every process has its own pool, and a server's limit on connections is for them all. So a pool that
// can get none asks the others: those of its own process at once, and the rest through the database.

const pollMs = 300;
/** While connections are only being kept open, one poll in so many reads. */
const restingEvery = 5;

export interface Neighbour {
  holdsConnections(): boolean;
  isResting(): boolean;
  makeWay(forUrgent: boolean): void;
}

export interface Neighbours {
  ask(urgent: boolean): void;
  leave(): void;
}

interface Account {
  members: Set<Neighbour>;
  poller: NodeJS.Timeout;
}

const processOf = perContext(() => ({ id: randomUUID(), accounts: new Map<string, Account>() }));

function watch(ctx: Ctx, account: string): Account {
  const members = new Set<Neighbour>();
  /** The last request of each kind. Undefined until the first reading, whose requests may be long past. */
  let seen: Map<boolean, number> | undefined;
  let reading = false;
  let polls = 0;

  async function read(): Promise<void> {
    const requests = await ctx.db.query<{ urgent: boolean; asker: string; serial: number }>(sql`
      select urgent, asker, serial from belfry.connection_requests where account = ${account}`);
    for (const { urgent, asker, serial } of requests) {
      if (!seen || seen.get(urgent) === serial || asker === processOf(ctx).id) continue;
      for (const member of members) member.makeWay(urgent);
    }
    seen = new Map(requests.map(({ urgent, serial }) => [urgent, serial]));
  }

  function poll(): void {
    if (![...members].some((member) => member.holdsConnections())) seen = undefined;
    else if (!reading && (polls++ % restingEvery === 0 || ![...members].every((one) => one.isResting()))) {
      reading = true;
      void read()
        .catch((err: unknown) => ctx.log.debug({ err }, "Could not read the requests for a connection"))
        .finally(() => (reading = false));
    }
  }
  return { members, poller: setInterval(poll, pollMs).unref() };
}

/** Joins the pools that use the same server under the same user name, which `name` spells out. */
export function joinNeighbours(ctx: Ctx, name: string, member: Neighbour): Neighbours {
  const { id, accounts } = processOf(ctx);
  const account = ctx.secrets.sign("smtp account", name);
  const { members, poller } = accounts.get(account) ?? watch(ctx, account);
  accounts.set(account, { members: members.add(member), poller });
  return {
    ask(urgent) {
      for (const other of members) if (other !== member) other.makeWay(urgent);
      const request = sql`
        insert into belfry.connection_requests as r (account, urgent, asker) values (${account}, ${urgent}, ${id})
        on conflict (account, urgent) do update set asker = excluded.asker, serial = r.serial + 1`;
      ctx.db.query(request).catch((err: unknown) => ctx.log.debug({ err }, "Could not ask for a connection"));
    },
    leave() {
      if (!members.delete(member) || members.size > 0) return;
      clearInterval(poller);
      accounts.delete(account);
    },
  };
}
