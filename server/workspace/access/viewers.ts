// This file is pure, so the console may use it too.

/** The downloads that hold no recipient's data, under `/api/v1`. A viewer gets no other. */
export const viewerDownloads = [
  "/analytics/split.csv",
  "/campaigns.csv",
  "/keys.csv",
  "/lists.csv",
  "/segments.csv",
  "/team/members.csv",
  "/templates.csv",
];
