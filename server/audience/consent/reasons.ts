export const suppressionReasons = ["hard_bounce", "complaint", "sms_stop", "manual"] as const;
export type SuppressionReason = (typeof suppressionReasons)[number];
