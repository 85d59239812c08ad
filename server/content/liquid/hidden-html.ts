import { Parser } from "htmlparser2";

const zero = String.raw`\s*:\s*0*\.?0+(?:[a-z]+|%)?\s*(?:;|!|$)`;
const property = (name: string, value: string): RegExp =>
  new RegExp(String.raw`(?<![\w-])(?:${name})${value}`, "i");

const removed = property("display|visibility", String.raw`\s*:\s*(?:none|hidden|collapse)`);
const transparent = property("opacity", zero);
const flat = property("max-height|max-width", zero);
const tiny = property("(?:max-)?(?:height|width)", String.raw`\s*:\s*(?:0[a-z%]*|1px)\s*(?:;|!|$)`);
const clipped = property("overflow(?:-[xy])?", String.raw`\s*:\s*hidden`);
const offScreen = property("left|top|text-indent", String.raw`\s*:\s*-\d{3,}`);
const inkless = property("color", String.raw`\s*:\s*(?:transparent|rgba\([^)]*,\s*0\s*\))`);

/** `mso-hide` is not among them: what only Outlook hides has a twin there, and everyone else sees it. */
export function hides(style: string): boolean {
  return (
    [removed, transparent, flat, offScreen].some((way) => way.test(style)) ||
    (tiny.test(style) && clipped.test(style))
  );
}

/** Whether a style makes text too small or too pale to read. Undefined if it leaves that as it was. */
function makesUnreadable(style: string): boolean | undefined {
  if (inkless.test(style) && !/background-clip/i.test(style)) return true;
  const [, size, unit] = /(?<![\w-])font-size\s*:\s*([\d.]+)([a-z]*)/i.exec(style) ?? [];
  if (size) return Number(size) <= (/^p[xt]$/.test(unit ?? "") ? 2 : 0);
  return /(?<![\w-])font(-size)?\s*:/i.test(style) ? false : undefined;
}

/** Without those for Outlook alone. */
function styleSheets(html: string): string[] {
  const forEveryone = html.replaceAll(/<!--\[if[^\]!]{0,100}\]>.*?(?:-->|$)/gis, "");
  return [...forEveryone.matchAll(/<style\b[^<>]*>(.*?)(?:<\/style|$)/gis)].map(([, sheet = ""]) => sheet);
}

/** The declarations for each `.class` or `#id`, leaving out those in a media query. */
function rulesOf(sheets: string[]): Map<string, string> {
  const rules = new Map<string, string>();
  for (const sheet of sheets) {
    const open: string[] = [];
    for (const [, text = "", brace] of sheet
      .replaceAll(/\/\*.*?(?:\*\/|$)/gs, "")
      .matchAll(/([^{}]*)([{}]|$)/g)) {
      if (brace === "{") open.push(text.slice(text.lastIndexOf(";") + 1));
      if (brace !== "}") continue;
      for (const selector of (open.pop() ?? "").split(",")) {
        const name = /^\s*[a-z]*([.#][\w-]+)\s*$/i.exec(selector)?.[1];
        if (name && open.length === 0) rules.set(name, `${rules.get(name) ?? ""};${text}`);
      }
    }
  }
  return rules;
}

const neverShown = new Set(["head", "title", "style", "script", "template", "xml"]);
const blanks = /(?:\u034F|[\u00AD\u115F\u1160\u180E\u200B-\u200F\u2060\u2800\u3164]|[^\S\n])+/gu;

/**
 * Without the invisible characters that pad a preview line. Persian, Indic scripts and emoji need the same ones
 * between their letters, so only those that stand apart from any word go.
 */
export function withoutPadding(text: string): string {
  return text.replaceAll(blanks, (run, at: number) => {
    const marks = run.replaceAll(/[^\S\uFEFF]/g, "");
    const isAlone = !/\S/.test((text[at - 1] ?? "") + (text[at + run.length] ?? ""));
    const isPadding = marks.length > 2 || (marks !== "" && (isAlone || /^\s.*\s$/s.test(run)));
    return isPadding ? (isAlone ? "" : " ") : run;
  });
}

/** HTML with whatever its reader does not see replaced by `keep` of it. */
export function withoutHidden(html: string, keep: (hidden: string) => string = () => ""): string {
  const sheets = styleSheets(html);
  const rules = rulesOf(sheets);
  const sheetsSetFonts = sheets.some((sheet) => /font(-size)?\s*:/i.test(sheet));
  const open: { start: number; isHidden: boolean; isUnreadable: boolean }[] = [];
  const cuts: [start: number, end: number][] = [];
  let hiddenDepth = 0;
  let headStart: number | undefined;

  function cut(start: number, end: number): void {
    const last = cuts.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else cuts.push([start, end]);
  }

  const parser: Parser = new Parser({
    onopentag(name, attributes) {
      // A head that was never closed ends where the body begins.
      if (name === "body" && headStart !== undefined && hiddenDepth === 1) {
        cut(headStart, parser.startIndex);
        for (const element of open) element.isHidden = false;
        hiddenDepth = 0;
      }
      // What a condition hides, some people see.
      const certain = (text = ""): string => (keep(text) === "" ? text : "");
      const classes = certain(attributes.class).split(/\s+/);
      const names = [...classes.map((word) => `.${word}`), `#${attributes.id}`];
      const fromSheets = names.map((selector) => rules.get(selector) ?? "").join(";");
      const own = certain(attributes.style);
      const isMarked = "hidden" in attributes || attributes["data-skip-in-text"] === "true";
      const isPreheader = /pre-?(header|view)/i.test(names.join()) && /mso-hide/i.test(own + fromSheets);
      const isStyledAway = hides(own) || (hides(fromSheets) && !/display\s*:/i.test(own));
      const isHidden = name !== "body" && (neverShown.has(name) || isMarked || isPreheader || isStyledAway);
      // Builders set a size of 0 on their frames, and a rule that is not read here may set it back inside.
      const inherits = !sheetsSetFonts || (/^(span|b|i|em|strong)$/.test(name) && !attributes.class);
      const isUnreadable =
        makesUnreadable(own) ??
        makesUnreadable(fromSheets) ??
        (inherits && !/^(table|font)$/.test(name) && open.at(-1)?.isUnreadable === true);
      open.push({ start: parser.startIndex, isHidden, isUnreadable });
      if (name === "head") headStart = parser.startIndex;
      if (isHidden) hiddenDepth++;
    },
    onclosetag(name, isImplied) {
      const element = open.pop();
      if (name === "head") headStart = undefined;
      if (!element?.isHidden || --hiddenDepth > 0) return;
      // An implied end belongs to the tag that comes after the element, unless the element is one tag alone.
      const endsBefore = isImplied && parser.startIndex > element.start;
      cut(element.start, endsBefore ? parser.startIndex : parser.endIndex + 1);
    },
    ontext(text) {
      if (hiddenDepth === 0 && open.at(-1)?.isUnreadable && /\S/.test(text))
        cut(parser.startIndex, parser.endIndex + 1);
    },
    oncomment() {
      if (hiddenDepth === 0) cut(parser.startIndex, parser.endIndex + 1);
    },
  });
  parser.end(html);

  let shown = "";
  let from = 0;
  for (const [start, end] of cuts) {
    shown += html.slice(from, start) + keep(html.slice(start, end));
    from = end;
  }
  return shown + html.slice(from);
}
