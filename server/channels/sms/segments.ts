import { SegmentedMessage } from "sms-segments-calculator";

/** Characters that GSM-7 stores in one place each. */
const plainText = /^[ -Z_a-z\n]*$/;
/** No carrier takes more. */
const longest = 20_000;

/** Carriers bill and limit text messages by the segment. */
export function countSegments(body: string): number {
  // The library splits text into graphemes, which costs more than the rest of a send. Most bodies need no such care.
  if (body.length <= 70) return 1;
  if (plainText.test(body)) return body.length <= 160 ? 1 : Math.ceil(body.length / 153);
  return new SegmentedMessage(body.slice(0, longest)).segmentsCount;
}
