import { oncePerConstant, Spliced, type Stretch } from "../../../messages/spliced.ts";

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

const withLineFeeds = (text: string): string =>
  text.includes("\r") ? text.replaceAll(/\r\n?/g, "\n") : text;

/** A stretch as it travels in seven bits. It may start and end in the middle of a line. */
interface Lines {
  wire: string;
  firstLength: number;
  /** Undefined if it has no line break. */
  lastLength: number | undefined;
}

/** Undefined for what is not ASCII, or has a line that is too long. */
function linesOf(given: string): Lines | undefined {
  if (given.includes(boundaryMark)) return undefined;
  const text = withLineFeeds(given);
  // The lines grow into the space before the text, by at most one byte for each of its own.
  const start = text.length + 3;
  const room = roomFor(start + 3 * text.length);
  if (room.write(text, start) !== text.length || text.includes("\0")) return undefined;
  let end = 0;
  for (let at = 0; at <= text.length;) {
    const found = text.indexOf("\n", at);
    const stop = found < 0 ? text.length : found;
    if (stop - at > maxLine) return undefined;
    if (at > 0) {
      room[end++] = carriageReturn;
      room[end++] = lineFeed;
      // SMTP ends a message at a lone dot, so a leading one is doubled.
      if (text.charCodeAt(at) === dot) room[end++] = dot;
    }
    room.copyWithin(end, start + at, start + stop);
    end += stop - at;
    at = stop + 1;
  }
  const wire = room.toString("latin1", 0, end);
  const first = text.indexOf("\n");
  return first < 0
    ? { wire, firstLength: text.length, lastLength: undefined }
    : { wire, firstLength: first, lastLength: text.length - 1 - text.lastIndexOf("\n") };
}

interface Reading {
  lines: Lines | undefined;
  startsWithDot: boolean;
  /** It cannot share a line break, a character or the boundary's mark with its neighbour. */
  standsAlone: boolean;
}

const read = oncePerConstant((text): Reading => {
  if (!/[^ -~]|=_|^[._]/.test(text)) {
    const lines = { wire: text, firstLength: text.length, lastLength: undefined };
    return { lines, startsWithDot: false, standsAlone: true };
  }
  const standsAlone =
    !text.startsWith("_") && !/(?:[\r\uD800-\uDBFF]|=_[a-z]*)$/.test(text.slice(-boundaryMark.length));
  return { lines: linesOf(text), startsWithDot: text.startsWith("."), standsAlone };
});

function sevenBitBody(readings: Reading[]): string | undefined {
  let body = "Content-Transfer-Encoding: 7bit\r\n\r\n";
  let column = 0;
  for (const { lines, startsWithDot } of readings) {
    if (!lines || column + lines.firstLength > maxLine) return undefined;
    if (column === 0 && startsWithDot) body += ".";
    body += lines.wire;
    column = lines.lastLength ?? column + lines.firstLength;
  }
  return body;
}

const utf8Of = oncePerConstant((text) => Buffer.from(withLineFeeds(text)));

function base64Of(stretches: Stretch[], length: number): string {
  const room = roomFor(3 * length);
  let end = 0;
  for (const stretch of stretches)
    end +=
      typeof stretch === "string" ? room.write(withLineFeeds(stretch), end) : utf8Of(stretch).copy(room, end);
  return room.toString("base64", 0, end);
}

/** Plain ASCII travels as it is, and anything else as base64. */
export function textBody({ text, stretches }: Spliced): string {
  const readings = stretches.map(read);
  if (readings.length > 1 && !readings.every(({ standsAlone }) => standsAlone))
    return textBody(new Spliced(text));
  return sevenBitBody(readings) ?? base64Body(base64Of(stretches, text.length));
}
