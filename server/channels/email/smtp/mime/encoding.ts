// Bodies are broken into lines inside one reused buffer. Joining the lines as strings left so much for the
// garbage collector that it cost more than the rest of a send.

/** RFC 5322 allows 998. */
export const maxLine = 990;
/** No part can hold it: base64 has no "_", and text that has it is sent as base64. */
export const boundaryMark = "=_belfry";

const base64Line = 76;
const [lineFeed, carriageReturn, dot] = [10, 13, 46];
const reused = Buffer.allocUnsafeSlow(512 * 1024);

function roomFor(bytes: number): Buffer {
  return bytes <= reused.length ? reused : Buffer.allocUnsafeSlow(bytes);
}

/** A part's last header, the blank line, and its body in lines. */
export function base64Body(encoded: string): string {
  const start = 2 * Math.ceil(encoded.length / base64Line);
  const room = roomFor(start + encoded.length);
  const stop = start + room.write(encoded, start, "latin1");
  let end = 0;
  for (let at = start; at < stop; at += base64Line) {
    room[end++] = carriageReturn;
    room[end++] = lineFeed;
    room.copyWithin(end, at, Math.min(at + base64Line, stop));
    end += base64Line;
  }
  return `Content-Transfer-Encoding: base64\r\n${room.toString("latin1", 0, stop) || "\r\n"}`;
}

/** `text` is ASCII, and its bytes are in `room` from `start`. Undefined if a line is too long. */
function sevenBitBody(text: string, room: Buffer, start: number): string | undefined {
  let end = 0;
  for (let at = 0; at <= text.length;) {
    const found = text.indexOf("\n", at);
    const stop = found < 0 ? text.length : found;
    if (stop - at > maxLine) return undefined;
    room[end++] = carriageReturn;
    room[end++] = lineFeed;
    // SMTP ends a message at a lone dot, so a leading one is doubled.
    if (text.charCodeAt(at) === dot) room[end++] = dot;
    room.copyWithin(end, start + at, start + stop);
    end += stop - at;
    at = stop + 1;
  }
  return `Content-Transfer-Encoding: 7bit\r\n${room.toString("latin1", 0, end)}`;
}

/** Plain ASCII travels as it is, and anything else as base64. */
export function textBody(given: string): string {
  const text = given.includes("\r") ? given.replaceAll(/\r\n?/g, "\n") : given;
  // The lines grow into the space before the text, by at most one byte for each of its own.
  const start = text.length + 3;
  const room = roomFor(start + 3 * text.length);
  const bytes = room.write(text, start);
  const ascii = bytes === text.length && !text.includes("\0") && !text.includes(boundaryMark);
  if (!ascii) return base64Body(room.toString("base64", start, start + bytes));
  return sevenBitBody(text, room, start) ?? base64Body(Buffer.from(text, "latin1").toString("base64"));
}
