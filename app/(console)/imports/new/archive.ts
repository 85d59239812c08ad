import { statusOfFileName } from "#server/audience/imports/columns/status.ts";
import { limits } from "#server/audience/imports/files/vocabulary.ts";
import { readChecksums } from "./zip-directory.ts";

const maxFiles = 20;

const baseName = (path: string): string => path.replace(/^.*[/\\]/, "");

/** macOS adds a hidden twin of each file. */
const isTable = (path: string): boolean =>
  /^[^.].*\.(csv|tsv|xlsx)$/i.test(baseName(path)) && !path.includes("__MACOSX");

const optOutsFirst = (file: File): number => (statusOfFileName(file.name) ? 0 : 1);

/** The tables in a zip archive. Opt-outs come first, so that someone who stops halfway has mailed none of them. */
export async function unpack(archive: File): Promise<File[]> {
  const { unzipSync, ZipPassThrough } = await import("fflate/browser");
  const bytes = new Uint8Array(await archive.arrayBuffer());
  const tooLarge = new Error(
    `This archive unpacks to more than ${limits.fileMegabytes} MB. Unpack it, and import its files one by one.`,
  );
  const tooMany = new Error(
    `This archive holds more than ${maxFiles} files. Unpack it, and choose among them.`,
  );
  let [count, size] = [0, 0];

  function crcOf(content: Uint8Array): number {
    const stream = new ZipPassThrough("");
    stream.ondata = () => {};
    stream.push(content, true);
    return stream.crc >>> 0;
  }

  let unpacked: ReturnType<typeof unzipSync>;
  try {
    const listed = readChecksums(bytes);
    const checksums = new Map<string, number | undefined>();
    unpacked = unzipSync(bytes, {
      // It is asked before a file is unpacked, and fflate writes no more than was declared.
      filter({ name, originalSize }) {
        const crc = listed.shift();
        if (!isTable(name) || (originalSize === 0 && crc === 0)) return false;
        if (checksums.has(name)) throw new Error("One file would replace another.");
        checksums.set(name, crc);
        size += originalSize;
        if (size > limits.fileMegabytes * 2 ** 20) throw tooLarge;
        if (++count > maxFiles) throw tooMany;
        return true;
      },
    });
    const isIntact = Object.entries(unpacked).every(
      ([path, content]) => crcOf(content) === checksums.get(path),
    );
    if (!isIntact || listed.length > 0) throw new Error("A file differs from its checksum, or was left out.");
  } catch (error) {
    if (error === tooLarge || error === tooMany) throw error;
    throw new Error("This archive is damaged, or has a password. Download it again, or unpack it yourself.");
  }
  if (count === 0) throw new Error("This archive holds no CSV, TSV or Excel file.");
  return Object.entries(unpacked)
    .map(([path, content]) => new File([content], baseName(path)))
    .toSorted((one, other) => optOutsFirst(one) - optOutsFirst(other));
}
