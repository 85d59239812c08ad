/** Most urgent first. */
export const lanes = ["critical", "standard", "promotional"] as const;
export type Lane = (typeof lanes)[number];
