/** The longest that push services keep a message. */
const maxSeconds = 28 * 86_400;

/** For how many seconds a service should keep trying to deliver. */
export function timeToLive(expiresAt: Date, now: Date): number {
  return Math.min(Math.max(Math.ceil((expiresAt.getTime() - now.getTime()) / 1000), 0), maxSeconds);
}
