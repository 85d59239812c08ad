/** The released commit that speeds are measured against, which the table calls R. */
export const reference = "7a071c1";

/** A value in the figure's own unit, or a multiple of what R gives for the same work in the same run. */
export type Target = number | { timesR: number };

/** The worst acceptable value and the one aimed at. */
export interface Targets<Kind extends Target = Target> {
  must: Kind;
  aim: Kind;
}

export const targets = {
  smtpCampaign: { must: { timesR: 2 }, aim: { timesR: 2.5 } },
  batchCampaign: { must: { timesR: 2 }, aim: { timesR: 3 } },
  /** The aim is the peak of a day with 250 million messages, at three times its average. */
  mix: { must: { timesR: 1.5 }, aim: 8700 },
  criticalMs: { must: 100, aim: 25 },
  standardMs: { must: 1000, aim: 100 },
  /** The longest wait beside a slow or bad message, or a flood to one person. */
  codeInTroubleMs: { must: 2000, aim: 200 },
  receiptInTroubleMs: { must: 10_000, aim: 1000 },
  singlePost: { must: { timesR: 1.5 }, aim: { timesR: 2 } },
  import: { must: { timesR: 1 }, aim: { timesR: 1.5 } },
  webhookLagSeconds: { must: 2, aim: 0.25 },
  rehearsalSecondsPerMillion: { must: 60, aim: 15 },
  /** For any page or look-up. */
  pageMs: { must: 300, aim: 100 },
  idleMb: { must: 300, aim: 200 },
  idleTransactionsPerSecond: { must: 25, aim: 5 },
  idleConnections: { must: 20, aim: 12 },
  campaignMb: { must: 500, aim: 350 },
  importMb: { must: 800, aim: 400 },
  bytesPerMessage: { must: 550, aim: 350 },
  startSeconds: { must: 10, aim: 3 },
  lost: { must: 0, aim: 0 },
  slowerOnLargeLedgerPercent: { must: 20, aim: 20 },
  /** From the start call, so the time that concurrency takes to rise counts against it. */
  shareOfAllowedRate: { must: 0.9, aim: 0.95 },
  /** For ten times the input. Runs on shared cores differ, so "about" and "the same" each allow a fifth more. */
  timesAsLong: { must: 12, aim: 10 },
  moreMemoryPercent: { must: 20, aim: 5 },
} as const satisfies Record<string, Targets>;

export function scaled({ must, aim }: Targets<number>, factor: number): Targets {
  return { must: must * factor, aim: aim * factor };
}
