/**
 * The answers that may take seconds in a large workspace, so no page waits for them. Each must fill a place
 * that was kept for it, or come last on its page.
 */
export const slowQueries: readonly string[] = [
  "audit.list",
  "campaigns.countAudience",
  "campaigns.rehearsal",
  "deliveries.list",
  "imports.preview",
  "recipients.count",
  "recipients.list",
  "segments.estimate",
  "segments.preview",
];
