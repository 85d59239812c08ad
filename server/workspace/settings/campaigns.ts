import { z } from "zod";

const percent = z.number().gt(0).max(100);

const trackingSettingsSchema = z.strictObject({
  opens: z.boolean().default(true),
  clicks: z.boolean().default(true),
  /** Also track email in ordinary categories, such as receipts. */
  ordinary: z.boolean().default(false),
});

export const campaignSettings = {
  /** A campaign to more people than this needs a second person's approval. */
  approvalAbove: z.int().min(0).max(1_000_000_000).optional(),
  tracking: trackingSettingsSchema.prefault({}),
  /** A campaign pauses itself when one of these shares of its attempted deliveries is passed. */
  autoPause: z
    .strictObject({
      bouncePercent: percent.default(5),
      complaintPercent: percent.default(0.3),
      failurePercent: percent.default(10),
      /** Fewer attempts than this say too little. */
      minimumAttempts: z.int().min(1).max(1_000_000).default(100),
    })
    .prefault({}),
};
