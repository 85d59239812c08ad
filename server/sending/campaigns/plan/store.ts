import { notFound } from "#server/platform/base/errors.ts";
import { empty, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { Plan } from "./plan.ts";
import type { Cohort, Positions } from "./cohorts.ts";
import type { CampaignState, PauseReason } from "./vocabulary.ts";
import type { Campaign as CampaignRow, CampaignCursor } from "#server/platform/generated/client.ts";

export interface Variant {
  template: string;
  templateId: number;
  versionId: number;
  versionNumber: number;
}

/** What a campaign sends, fixed when it starts. */
export interface CampaignContent {
  channels: Channel[];
  variants: Variant[];
  category: string;
  marketing: boolean;
  /** Whether its email counts opens and clicks. */
  tracked: { opens: boolean; clicks: boolean };
}

export interface VariantCounts {
  sent: number;
  opened: number;
  clicked: number;
}

export interface Decision {
  winner: number;
  /** A person's name; missing when the rates chose. */
  by?: string;
  at: string;
  results: VariantCounts[];
}

export interface Trouble {
  attempted: number;
  bounces: number;
  complaints: number;
  failures: number;
}

/** The columns that Prisma's model leaves loosely typed. */
interface Documents {
  plan: Plan;
  content: CampaignContent | null;
  notificationIds: number[];
  /** The column `streams`. Null until its audience is fixed. */
  cohorts: Cohort[] | null;
  decision: Decision | null;
  pause: { reason: PauseReason; message: string; at: string } | null;
  forgiven: Trouble | null;
}

export interface Campaign extends Documents, Omit<CampaignRow, keyof Documents | "streams"> {
  state: CampaignState;
}

export interface Cursor extends Omit<CampaignCursor, "positions"> {
  channel: Channel;
  positions: Positions;
  /** People behind its positions whose deliveries the sender has yet to write. */
  unwritten: number;
}

export const campaignColumns = sql`id, name, state, plan, series_id, seed, confirmed_by, starts_at, started_at,
  content, notification_ids, streams as cohorts, spread_rate, decision, pause, forgiven, sample_at, ended_at,
  created_by, created_at, updated_at`;

export function findCampaigns(db: Queryable, condition: Sql, tail: Sql = empty): Promise<Campaign[]> {
  return db.query<Campaign>(
    sql`select ${campaignColumns} from belfry.campaigns c where ${condition} ${tail}`,
  );
}

export async function readCampaign(db: Queryable, id: number, lock: Sql = empty): Promise<Campaign> {
  const [campaign] = await findCampaigns(db, sql`id = ${id}`, lock);
  if (!campaign) throw notFound("campaign", id);
  return campaign;
}

/** Waits for the producers, which hold the same lock, so a change of state sees every delivery they made. */
export function lockCampaign(tx: Queryable, id: number): Promise<Campaign> {
  return readCampaign(tx, id, sql`for no key update`);
}

export async function changeCampaign(tx: Queryable, id: number, assignments: Sql): Promise<void> {
  await tx.query(sql`update belfry.campaigns set ${assignments} where id = ${id}`);
}

/** How many people behind the cursor `k` have no delivery yet. */
export const unwrittenOfCursor = sql`(
  select coalesce(sum(cardinality(recipient_ids)), 0) from belfry.backlog
  where campaign_id = k.campaign_id and step = k.channel::text)`;

export function readCursors(db: Queryable, campaignIds: number[]): Promise<Cursor[]> {
  return db.query<Cursor>(sql`
    select k.*, ${unwrittenOfCursor} as unwritten from belfry.campaign_cursors k
    where campaign_id = any(${campaignIds}) order by channel`);
}
