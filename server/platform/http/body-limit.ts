// Every request's body is read here. A small one passes at once, and the others take turns, so that memory is
// bounded. One that waits is simply not read, which makes its sender wait too.
import { type Ctx, perContext } from "../runtime/context.ts";
import { BelfryError } from "../base/errors.ts";
import { createRoom, type Room, tooBusy } from "../base/room.ts";

export const kilobyte = 1024;
export const megabyte = 1024 * kilobyte;

const smallBytes = 64 * kilobyte;
/** Bodies up to this size have rooms of their own, so a receipt with a PDF waits for no larger one. */
const mediumBytes = megabyte;

/** While others wait, a sender that takes longer than this for so many bytes loses its place. */
const slowestPace = { bytes: 160 * kilobyte, ms: 5000 };

interface Rooms {
  /** For the raw bytes. It is large, because a sender may be slow. */
  reading: Room;
  /** For parsing and storing, which take several times a body's size, the processor and a database connection. */
  working: Room;
}

/** Few work at once, so that database connections are left for small requests. */
const roomsOf = perContext(() => ({
  medium: { reading: createRoom(96 * megabyte), working: createRoom(8 * megabyte, 6) },
  large: { reading: createRoom(192 * megabyte), working: createRoom(16 * megabyte, 2) },
  strangers: { reading: createRoom(48 * megabyte), working: createRoom(4 * megabyte, 4) },
  files: { reading: createRoom(32 * megabyte), working: createRoom(2 * megabyte) },
}));

export interface BodyRules {
  maxBytes: number;
  /** Nobody has been authenticated yet, so it gets none of the room that keys and members have. */
  fromStranger?: boolean;
}

function tooLarge(maxBytes: number): BelfryError {
  const limit = maxBytes < megabyte ? `${maxBytes / kilobyte} kB` : `${maxBytes / megabyte} MB`;
  return new BelfryError("too_large", `The request's body is larger than ${limit}.`);
}

function declaredBytes({ headers }: Request): number | undefined {
  const declared = headers.get("content-length");
  return declared === null ? undefined : Number(declared);
}

/** Such a body is best read whole: Node holds it to its length, and a stream costs more than the rest of a send. */
export function isSmall(request: Request, maxBytes: number): boolean {
  return (declaredBytes(request) ?? Infinity) <= Math.min(smallBytes, maxBytes);
}

/** The parts of a body. It fails if they come too slowly while `keepsOthersWaiting`. */
async function* partsOf(
  ctx: Ctx,
  { body }: Request,
  keepsOthersWaiting: () => boolean,
): AsyncGenerator<Uint8Array> {
  if (!body) return;
  // It is never cancelled, since that would close the connection before a refusal could be sent.
  const reader = body.getReader();
  const now = (): number => ctx.clock.now().getTime();
  // Only time spent waiting for the sender counts against it.
  let pace = { bytes: 0, ms: 0 };
  let read: { since: number; fail: (error: BelfryError) => void } | undefined;
  const watch = setInterval(() => {
    if (read && pace.ms + now() - read.since > slowestPace.ms && keepsOthersWaiting())
      read.fail(tooBusy("The request's body came too slowly while others were waiting. Try again."));
  }, 250).unref();
  try {
    for (;;) {
      const since = now();
      const { value: part } = await new Promise<ReadableStreamReadResult<Uint8Array>>((resolve, fail) => {
        read = { since, fail };
        reader
          .read()
          .then(resolve, () => fail(new BelfryError("bad_request", "The request's body was cut short.")));
      });
      read = undefined;
      if (!part) return;
      pace = { bytes: pace.bytes + part.length, ms: pace.ms + now() - since };
      if (pace.bytes >= slowestPace.bytes) pace = { bytes: 0, ms: 0 };
      yield part;
    }
  } finally {
    clearInterval(watch);
  }
}

/** Reads the whole body in its turn, and keeps its room until `handle` has ended. */
export async function withBody<Result>(
  ctx: Ctx,
  request: Request,
  { maxBytes, fromStranger }: BodyRules,
  handle: (body: Buffer<ArrayBuffer>) => Promise<Result>,
): Promise<Result> {
  if (isSmall(request, maxBytes)) return handle(Buffer.from(await request.arrayBuffer()));
  const declared = declaredBytes(request);
  if ((declared ?? 0) > maxBytes) throw tooLarge(maxBytes);
  const roomsFor = (bytes: number): Rooms =>
    roomsOf(ctx)[fromStranger ? "strangers" : bytes > mediumBytes ? "large" : "medium"];

  // Room is taken only once a small body's worth has come, so a sender that merely announces one holds none.
  let buffer = Buffer.allocUnsafe(smallBytes);
  let size = 0;
  let held: { room: Room; free: () => void } | undefined;
  try {
    for await (const part of partsOf(ctx, request, () => held?.room.hasQueue() ?? false)) {
      const needed = size + part.length;
      if (needed > maxBytes) throw tooLarge(maxBytes);
      if (needed > buffer.length) {
        const bytes = declared ?? (needed > mediumBytes ? maxBytes : Math.min(mediumBytes, maxBytes));
        const room = roomsFor(bytes).reading;
        const free = await room.take(bytes);
        held?.free();
        held = { room, free };
        const larger = Buffer.allocUnsafe(bytes);
        buffer.copy(larger, 0, 0, size);
        buffer = larger;
      }
      buffer.set(part, size);
      size = needed;
    }
    const body = buffer.subarray(0, size);
    return await (held ? roomsFor(size).working.use(size, () => handle(body)) : handle(body));
  } finally {
    held?.free();
  }
}

/** The parts of a file, for a caller that stores them as they come, and holds about a megabyte at a time. */
export async function* fileParts(ctx: Ctx, request: Request): AsyncGenerator<Uint8Array> {
  const { reading, working } = roomsOf(ctx).files;
  const freeReading = await reading.take(megabyte);
  try {
    for await (const part of partsOf(ctx, request, reading.hasQueue)) {
      const freeWorking = await working.take(megabyte);
      try {
        yield part;
      } finally {
        freeWorking();
      }
    }
  } finally {
    freeReading();
  }
}
