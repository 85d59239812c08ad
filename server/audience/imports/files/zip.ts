import { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { crc32 } from "node:zlib";
import { SaxesParser } from "saxes";
import yauzl from "yauzl";
import { BelfryError } from "#server/platform/base/errors.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import type { StoredFile } from "./upload.ts";

const maxEntries = 5000;
/** The parser holds a tag or a run of text whole, and no real one comes near this. */
const maxTokenCharacters = 2 ** 20;
const maxDepth = 100;

export interface XmlHandlers {
  /** Names come without their namespace's prefix. */
  open?(name: string, attributes: Record<string, string>): void;
  text?(text: string): void;
  close?(name: string): void;
}

export interface XmlArchive {
  /** Reads one part, if it is there, and after each piece yields how much of it is done. */
  read(path: string, maxMegabytes: number, handlers: XmlHandlers): AsyncGenerator<number>;
  /** Throws if the part is damaged. `read` finds that out only at its end. */
  verify(path: string): Promise<void>;
}

function asDamage(error: unknown): unknown {
  return error instanceof BelfryError || isDatabaseOutage(error)
    ? error
    : new BelfryError("invalid", "The workbook is damaged or incomplete. Save it again, or as CSV.");
}

async function listEntries(file: StoredFile): Promise<[yauzl.ZipFile, Map<string, yauzl.Entry>]> {
  class Reader extends yauzl.RandomAccessReader {
    override _readStreamForRange(start: number, end: number): Readable {
      return Readable.from(file.read(start, end), { objectMode: false });
    }
  }
  const zip = await yauzl.fromRandomAccessReaderPromise(new Reader(), file.size, { autoClose: false });
  if (zip.entryCount > maxEntries) throw new Error("Too many parts.");
  const entries = new Map<string, yauzl.Entry>();
  for await (const entry of zip.eachEntry()) entries.set(entry.fileName.toLowerCase(), entry);
  return [zip, entries];
}

/** yauzl checks no checksum, and a damaged part can still be good XML with another address in it. */
async function* unpack(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  let checksum = 0;
  for await (const piece of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
    checksum = crc32(piece, checksum);
    yield piece;
  }
  if (checksum !== entry.crc32) throw new Error("The checksum differs.");
}

function createParser(handlers: XmlHandlers): (text: string) => void {
  const parser = new SaxesParser();
  const local = (name: string): string => name.slice(name.indexOf(":") + 1);
  let sinceTag = 0;
  let depth = 0;
  parser.on("opentag", ({ name, attributes }) => {
    sinceTag = 0;
    if (++depth > maxDepth) throw new Error("Nested too deeply.");
    handlers.open?.(local(name), attributes);
  });
  parser.on("text", (text) => handlers.text?.(text));
  parser.on("cdata", (text) => handlers.text?.(text));
  parser.on("closetag", ({ name }) => {
    depth--;
    handlers.close?.(local(name));
  });
  return (text) => {
    sinceTag += text.length;
    if (sinceTag > maxTokenCharacters) throw new Error("A token is too long.");
    parser.write(text);
  };
}

/** Opens a zip of XML parts where it lies, without unpacking it. */
export async function openXmlArchive(file: StoredFile): Promise<XmlArchive> {
  const [zip, entries] = await listEntries(file).catch((error: unknown) => {
    throw asDamage(error);
  });
  return {
    async *read(path, maxMegabytes, handlers) {
      const entry = entries.get(path.toLowerCase());
      if (!entry) return;
      // yauzl stops a part that unpacks to more than it declares.
      if (entry.uncompressedSize > maxMegabytes * 2 ** 20) {
        const size = `more than ${maxMegabytes.toLocaleString("en")} MB`;
        throw new BelfryError("too_large", `A part of the workbook unpacks to ${size}. Save it as CSV.`);
      }
      const write = createParser(handlers);
      let read = 0;
      try {
        const decoder = new StringDecoder();
        for await (const piece of unpack(zip, entry)) {
          write(decoder.write(piece));
          read += piece.length;
          yield read / entry.uncompressedSize;
        }
      } catch (error) {
        throw asDamage(error);
      }
    },
    async verify(path) {
      const entry = entries.get(path.toLowerCase());
      if (!entry) return;
      await finished(Readable.from(unpack(zip, entry)).resume()).catch((error: unknown) => {
        throw asDamage(error);
      });
    },
  };
}
