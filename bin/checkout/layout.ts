import { posix } from "node:path";
import { groupBy } from "#server/platform/base/collections.ts";

/** The floors of server/, from the bottom. The files beside them are above them all. */
const floors = [
  "platform",
  "channels",
  "workspace",
  "audience",
  "content",
  "ledger",
  "providers",
  "sending",
  "insight",
  "api",
];

/** What a folder may import from outside itself. The first that holds a file applies to it. */
const uses: Record<string, string[]> = {
  "emails/": [],
  "client/": [],
  "server/platform/": [],
  "server/": ["emails/"],
  "worker/": ["server/"],
  "app/_ui/": ["server/", "emails/", "client/"],
  "app/": ["server/", "emails/", "client/"],
  // The emulators ship with the demo.
  "e2e/emulators/": ["server/"],
  "bin/": ["worker/", "server/", "emails/", "e2e/emulators/"],
};

/** At any depth in these, no folders import each other. */
const withoutCircles = ["server/", "worker/", "app/"];

export const checkedFolders = Object.keys(uses);

interface Import {
  file: string;
  line: number;
  target: string;
}

/** The imports that lead from one folder to its sibling. The files beside a folder count as one more sibling. */
interface Link {
  from: string;
  to: string;
  imports: Import[];
}

const isTest = (file: string): boolean => /(\.test|\.spec|\/testing)\.tsx?$/.test(file);

/** Only the project's own files are named with a dot or a hash. */
const ownImport = /\b(?:from\s*|import\s*\(?\s*)["']((?:\.\.?|#\w+)\/[^"']+)["']/g;

function importsIn(file: string, source: string): Import[] {
  return [...source.matchAll(ownImport)].map(({ index, 1: name = "" }) => ({
    file,
    line: source.slice(0, index).split("\n").length,
    target: name.startsWith("#") ? name.slice(1) : posix.join(posix.dirname(file), name),
  }));
}

function floorOf(path: string): number {
  const [, folder = "", rest] = path.split("/");
  return rest === undefined ? floors.length : floors.indexOf(folder);
}

function wrongDirection({ file, target }: Import): string | undefined {
  if (file.startsWith("server/") && target.startsWith("server/")) {
    const stray = [file, target].find((path) => floorOf(path) < 0);
    if (stray) return `${stray} is on no floor. Move it into one of ${floors.join(", ")}.`;
    if (floorOf(target) <= floorOf(file)) return undefined;
    return `A floor imports only from those below it (${floors.join(" < ")}). Move what both need down, or have the lower floor write a row or add a job.`;
  }
  const [folder, others] = Object.entries(uses).find(([one]) => file.startsWith(one)) ?? ["", []];
  if ([folder, ...others].some((one) => target.startsWith(one))) return undefined;
  const rule = others.length > 0 ? `may use only ${others.join(", ")}` : "stands alone";
  return `${folder} ${rule}. Move what it needs into a folder that it may use.`;
}

/** The two siblings that an import crosses between, which are the same if it stays in its folder. */
function siblingsOf({ file, target }: Import): [from: string, to: string] {
  const [from, to] = [file.split("/").slice(0, -1), target.split("/").slice(0, -1)];
  let shared = 0;
  while (shared < from.length && from[shared] === to[shared]) shared += 1;
  const name = (folders: string[]): string =>
    `${folders.slice(0, shared + 1).join("/")}/${folders.length > shared ? "" : "*"}`;
  return [name(from), name(to)];
}

function pathBetween(links: Link[], from: string, to: string): string[] | undefined {
  const paths = new Map([[from, [from]]]);
  for (const [folder, path] of paths)
    for (const link of links)
      if (link.from === folder && !paths.has(link.to)) paths.set(link.to, [...path, link.to]);
  return paths.get(to);
}

/** Of each circle, the link with the fewest imports is blamed, since it is the likeliest to be the slip. */
function circles(imports: Import[]): [Import, string][] {
  const links = [...groupBy(imports, (one) => siblingsOf(one).join("\n"))]
    .map(([key, found]): Link => {
      const [from = "", to = ""] = key.split("\n");
      return { from, to, imports: found };
    })
    .filter(({ from, to }) => from !== to)
    .toSorted((a, b) => b.imports.length - a.imports.length);
  const accepted: Link[] = [];
  return links.flatMap((link) => {
    const back = pathBetween(accepted, link.to, link.from);
    if (!back) {
      accepted.push(link);
      return [];
    }
    const advice = `This closes a circle of folders: ${[link.from, ...back].join(" → ")}. Move what they share into a folder below them all.`;
    return link.imports.map((one): [Import, string] => [one, advice]);
  });
}

/** A message for each import that breaks the layout, those of types included. Tests may import anything. */
export function layoutProblems(sources: Record<string, string>): string[] {
  const imports = Object.entries(sources).flatMap(([file, text]) =>
    isTest(file) ? [] : importsIn(file, text),
  );
  const problems: [Import, string][] = [];
  const inside: Import[] = [];
  for (const one of imports) {
    const advice = wrongDirection(one);
    if (advice) problems.push([one, advice]);
    else if (withoutCircles.some((root) => one.file.startsWith(root) && one.target.startsWith(root)))
      inside.push(one);
  }
  return [...problems, ...circles(inside)].map(
    ([{ file, line, target }, advice]) => `${file}:${line} imports ${target}\n  ${advice}`,
  );
}
