export const minuteMs = 60_000;
export const hourMs = 60 * minuteMs;
/** A day in UTC. A local day is not always this long. */
export const dayMs = 24 * hourMs;
