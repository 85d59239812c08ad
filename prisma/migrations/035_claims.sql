alter table belfry.backlog
  -- Set, in place of `delivery_ids`, for people in a campaign whose deliveries a claim has yet to write.
  add column recipient_ids bigint[],
  -- Set while a claim decides and renders the members, with no transaction open. If its worker dies, this runs out.
  add column reserved_until timestamptz;

create or replace view belfry.waiting_backlog as
  select * from belfry.backlog b
  where owner is null and (reserved_until is null or reserved_until < now())
    and not exists (select from belfry.held_campaigns h where h.campaign_id = b.campaign_id);

drop function belfry.take_backlog;
-- A claim reads this from the published version.
alter table belfry.templates drop column has_flow;

-- Reserves and returns the oldest rows of a stream that are due (or due for review, or of one kind of traffic), up to
-- `wanted` members. The cursor locks only the rows it fetches, and leaves the rest to other workers.
create function belfry.reserve_backlog(
  in_lane belfry.lane, in_step text, at timestamptz, wanted int, reviewing boolean, in_traffic text, until timestamptz
) returns setof belfry.backlog language plpgsql as $$
declare
  candidates refcursor;
  found_row belfry.backlog;
  rest_due_at timestamptz;
begin
  -- A reservation that a crash loses is found missing by the claim's own commit, so it need not wait for the disk.
  perform set_config('synchronous_commit', 'off', true);
  if reviewing then
    open candidates for select * from belfry.waiting_backlog
      where lane = in_lane and step = in_step and review_at <= at order by review_at for update skip locked;
  elsif in_traffic is not null then
    open candidates for select * from belfry.waiting_backlog
      where lane = in_lane and step = in_step and traffic = in_traffic and due_at <= at
      order by due_at, id for update skip locked;
  else
    open candidates for select * from belfry.waiting_backlog
      where lane = in_lane and step = in_step and due_at <= at order by due_at, id for update skip locked;
  end if;
  while wanted > 0 loop
    fetch candidates into found_row;
    exit when not found;
    -- A request that is to be repeated stays whole.
    if cardinality(found_row.notification_ids) <= wanted or found_row.repeat_key is not null then
      return query update belfry.backlog set reserved_until = until where id = found_row.id returning *;
    else
      -- Campaigns take turns. Other sends keep their place.
      rest_due_at := case when found_row.campaign_id is null then found_row.due_at else at end;
      insert into belfry.backlog (lane, step, campaign_id, due_at, review_at, waiting_since, traffic,
        capped_recipient_id, notification_ids, delivery_ids, recipient_ids)
      select lane, step, campaign_id, rest_due_at, greatest(rest_due_at, review_at), waiting_since, traffic,
        capped_recipient_id, notification_ids[wanted + 1:], delivery_ids[wanted + 1:], recipient_ids[wanted + 1:]
      from (select found_row.*) r;
      return query update belfry.backlog set reserved_until = until, notification_ids = notification_ids[:wanted],
        delivery_ids = delivery_ids[:wanted], recipient_ids = recipient_ids[:wanted]
      where id = found_row.id returning *;
    end if;
    wanted := wanted - cardinality(found_row.notification_ids);
  end loop;
  close candidates;
end $$;

-- Makes the ledger's partitions for each UTC day of a period. Attaching, unlike `partition of`, blocks no send.
create or replace function belfry.ensure_partitions(first_at timestamptz, last_at timestamptz) returns void
language plpgsql set timezone = 'UTC' as $$
declare
  day timestamptz;
  parent text;
  child text;
begin
  for day in select generate_series(date_trunc('day', first_at), last_at, interval '1 day') loop
    foreach parent in array array['notifications', 'deliveries', 'delivery_events', 'message_ids'] loop
      child := parent || to_char(day, '_YYYYMMDD');
      continue when to_regclass('belfry.' || child) is not null;
      perform pg_advisory_xact_lock(hashtext('belfry.partitions'));
      continue when exists (
        select from pg_class where relname = child and relnamespace = 'belfry'::regnamespace
      );
      -- An intent is rewritten once, and so is a delivery that is born `sending`. Leave room in their pages.
      execute format('create table belfry.%I (like belfry.%I including defaults) with (fillfactor = %s)',
        child, parent, case when parent in ('deliveries', 'notifications') then 48 else 100 end);
      if parent = 'deliveries' then
        -- Its old row versions are pruned in-page, so a vacuum in the middle of each campaign would find little.
        execute format('alter table belfry.%I set (autovacuum_vacuum_threshold = 1000000,
          autovacuum_vacuum_insert_threshold = 1000000, autovacuum_analyze_scale_factor = 4)', child);
      end if;
      execute format('alter table belfry.%I attach partition belfry.%I for values from (%s) to (%s)',
        parent, child, belfry.first_id_at(day), belfry.first_id_at(day + interval '1 day'));
    end loop;
  end loop;
end $$;
