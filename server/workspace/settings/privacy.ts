import { z } from "zod";

export const privacySettings = {
  /** How long messages are kept one by one. Providers report on them for up to a week. */
  retentionDays: z.int().min(7).max(3650).default(90),
};
