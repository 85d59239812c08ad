import type pg from "pg";
import type { Backend } from "./connection.ts";

/** "stalled" is a process that is gone, or that is itself waiting for its client. "hidden" is one that may not be seen. */
export type BackendState = "working" | "stalled" | "hidden";

const matching = `
  json_to_recordset($1) as b(pid int, "knownAt" float8, "serverStartedAt" float8, pooled boolean, "quietMs" float8)
  join pg_stat_activity a on a.pid = b.pid and b."serverStartedAt" = date_part('epoch', pg_postmaster_start_time())
    and coalesce(date_part('epoch', a.backend_start) <= b."knownAt", true)`;

/** What each of these is doing, by its pid. Waiting for a lock, a disk or a standby is work. */
export async function readBackends(
  client: pg.Client,
  backends: Backend[],
): Promise<(pid: number) => BackendState> {
  const { rows } = await client.query<{ pid: number; state: BackendState }>(
    `select a.pid, case when a.backend_start is null then 'hidden'
      when a.wait_event in ('ClientRead', 'ClientWrite') then 'stalled' else 'working' end as state
    from ${matching}`,
    [JSON.stringify(backends)],
  );
  return (pid) => rows.find((row) => row.pid === pid)?.state ?? "stalled";
}

/**
 * Ends these, which frees their locks and their places. A pooler may have given one to another client since it was
 * last heard from, `quietMs` ago, so there it must still have Belfry's name and have begun nothing after that.
 */
export async function endBackends(
  client: pg.Client,
  backends: (Backend & { quietMs: number })[],
): Promise<void> {
  await client.query(
    `select pg_terminate_backend(a.pid) from ${matching}
    where a.pid <> pg_backend_pid() and a.backend_start is not null and (not b.pooled
      or a.application_name = current_setting('application_name') and a.query_start < now() - b."quietMs" * interval '1 ms')`,
    [JSON.stringify(backends)],
  );
}
