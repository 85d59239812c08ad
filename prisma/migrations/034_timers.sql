-- The announcement gives the job's time, so that any worker can set a timer for one that is not due yet.
create or replace function belfry.add_job(task text, payload json, key text, run_at timestamptz) returns void
language plpgsql as $$
begin
  -- graphile-worker adds nothing if a worker takes the job of the same key at that very moment. That worker
  -- would not see this transaction's writes, so ask again.
  loop
    exit when (belfry_queue.add_job(task, payload, run_at => run_at, job_key => key, flags => array[task])).id is not null;
  end loop;
  -- graphile-worker's own announcement names no task, so it would make every worker look.
  perform pg_notify('belfry:' || task, belfry.ms(run_at)::text);
end $$;

-- Checks are written by other triggers and statements, so this sets their timer. It waits for the commit, since the
-- queue's locks come last.
create function belfry.set_escalation_timer() returns trigger language plpgsql as $$
begin
  if not exists (select from belfry_queue.jobs where key = 'escalation_check' and attempts = 0) then
    perform belfry.add_job('escalation_check', '{}', 'escalation_check', 'epoch');
  end if;
  return null;
end $$;
create constraint trigger set_timer after insert on belfry.escalation_checks
  deferrable initially deferred for each row execute function belfry.set_escalation_timer();
