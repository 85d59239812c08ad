import {
  BreakTag,
  ContinueTag,
  ForTag,
  LiquidError,
  TablerowTag,
  type Template,
  toValueSync,
  TypeGuards,
  Value,
} from "liquidjs";
import { checkFlows, errorAt } from "./flow-checks.ts";
import type { FieldProblem } from "#server/platform/base/errors.ts";
import { listProblem, senderProblem } from "#server/channels/messages/mailbox.ts";
import type { Brand, Definition, EmailDefinition, Problem } from "../definition/definition.ts";
import { channelsOf, type Field, fieldsOf } from "../definition/fields.ts";
import { foreignTagsIn } from "../definition/foreign-tags.ts";
import { isUnsafeLink } from "../links/places.ts";
import { parseLiquid, reasonOf } from "../liquid/engine.ts";
import { recipientFields, someoneMayLack } from "../liquid/person.ts";
import { pathText, type Use, usesOf } from "../liquid/uses.ts";
import { channelDefinitions } from "#server/channels/registry.ts";

const maxProblems = 50;
/** What an email's HTML is built from. */
const mustHaveText = /^markdown$|^blocks\..*\.(text|src)$/;

const knownFields: Record<string, readonly string[] | undefined> = {
  recipient: [...recipientFields, "attributes"],
  links: ["unsubscribe", "preferences"],
  digest: ["count", "items"],
};

interface Finding {
  severity: Problem["severity"];
  message: string;
  /** Where in the field's source. */
  offset?: number;
}

const mistake = (message: string, offset?: number): Finding => ({ severity: "error", message, offset });

/** By the characters on either side of where Liquid stopped reading. */
const usualSlips: [RegExp, string][] = [
  [/[“”„‘’«»]/, `Use straight quotes, as in "there".`],
  [/^=/, 'Compare with two equals signs, as in recipient.attributes.plan == "pro".'],
  [/&&/, 'Join conditions with the words "and" and "or".'],
];

function explain(error: LiquidError): string {
  const reason = reasonOf(error);
  if (/^tag "(include|render|layout)" not found/.test(reason)) return "A template cannot read other files.";
  const { input, begin } = error.token;
  const around = /^(un)?expected/.test(reason) ? input.slice(begin - 1, begin + 1) : "";
  const usual = usualSlips.find(([pattern]) => pattern.test(around));
  return usual?.[1] ?? `${reason.charAt(0).toUpperCase()}${reason.slice(1, 200)}.`;
}

/** A field's Liquid, or why it cannot be read. */
function parseField({ name, source }: Field): Template[] | Finding {
  const isCondition = name.endsWith(".showIf") && source.trim() !== "";
  try {
    return parseLiquid(isCondition ? `{% if ${source} %}{% endif %}` : source);
  } catch (error) {
    if (!LiquidError.is(error)) throw error;
    return mistake(explain(error), error.token.begin);
  }
}

function lacksOperator({ initial: { postfix } }: Value): boolean {
  const binary = postfix.filter((token) => TypeGuards.isOperatorToken(token) && token.operator !== "not");
  return postfix.filter((token) => !TypeGuards.isOperatorToken(token)).length !== binary.length + 1;
}

/** What Liquid lets pass, and then quietly does the wrong thing with. */
function slipsIn(templates: Template[], inLoop: boolean): Finding[] {
  return templates.flatMap((template): Finding[] => {
    const { begin } = template.token;
    if (!inLoop && (template instanceof BreakTag || template instanceof ContinueTag))
      return [mistake("This belongs inside a loop.", begin)];
    if ([...(template.arguments?.() ?? [])].some((value) => value instanceof Value && lacksOperator(value))) {
      const advice = 'Write a name with spaces as data["first name"].';
      return [mistake(`Something is missing between these words. ${advice}`, begin)];
    }
    const isLoop = template instanceof ForTag || template instanceof TablerowTag;
    return template.children ? slipsIn(toValueSync(template.children(false, true)), inLoop || isLoop) : [];
  });
}

/** What a field can read depends on the rest of its template. */
interface Around {
  assigned: Set<string>;
  hasDigest: boolean;
}

function checkUse({ path, token, needed }: Use, { channel }: Field, around: Around): Finding[] {
  const [root = "", field] = path.map(String);
  const name = pathText(path);
  const fields = knownFields[root];
  const offset = token.begin;
  const severity = needed === "never" ? "warning" : "error";
  if (root === "data" || around.assigned.has(root)) return [];
  if (root === "digest" && !around.hasDigest) {
    const message = `This template has no digest, so there is no ${name}. Turn the digest on, or use data.`;
    return [mistake(message, offset)];
  }
  if (!fields) {
    const message = `There is no variable "${root}". Did you mean data.${name} or recipient.attributes.${name}?`;
    return [{ severity, offset, message }];
  }
  if (field !== undefined && !fields.includes(field)) {
    return [{ severity, offset, message: `There is no ${name}: ${root} has ${fields.join(", ")}.` }];
  }
  if (needed !== "never" && someoneMayLack(path, channel)) {
    const message = `Someone without ${name} will not get this message. Add a default: {{ ${name} | default: "…" }}.`;
    return [{ severity: "warning", offset, message }];
  }
  return [];
}

function checkField(field: Field, around: Around): Finding[] {
  const { name, source, channel, blockType } = field;
  const isBlockLink = /^blocks\..*\.url$/.test(name);
  if (source.trim() === "") {
    const own = channelDefinitions[channel].fields[name];
    const required = own
      ? !own.optional && !own.mayBeBlank
      : mustHaveText.test(name) || (isBlockLink && blockType === "button");
    return required ? [mistake("This is empty.")] : [];
  }
  if (/(^|\.)(url|src)$/.test(name) && isUnsafeLink(source)) {
    return [mistake("This is not a safe address for a link.")];
  }
  if ((isBlockLink || name.endsWith(".src")) && !/^\s*([a-z][\w+.-]*:|\{[{%])/i.test(source)) {
    return [mistake("Use a whole address, such as https://example.com/offer.")];
  }
  const encodedAt = source.search(/%7B%7B(%20|\+)*(data|recipient|links)\./i);
  if (encodedAt !== -1) {
    const message =
      "This variable has been percent-encoded, so it would not be filled in. Write it as {{ … }}.";
    return [mistake(message, encodedAt)];
  }
  const foreign = foreignTagsIn(source);
  if (foreign.length > 0) {
    const advice = "Write Liquid, such as {{ recipient.name }} or {{ links.unsubscribe }}.";
    return foreign.map(({ tag, offset }) => mistake(`${tag} is another tool's merge tag. ${advice}`, offset));
  }
  const templates = parseField(field);
  if (!Array.isArray(templates)) return [templates];
  const slips = slipsIn(templates, false);
  return slips.length > 0 ? slips : usesOf(templates).flatMap((use) => checkUse(use, field, around));
}

function locate({ path, name, source }: Field, { offset, ...finding }: Finding): Problem {
  if (offset === undefined || name.endsWith(".showIf")) return { field: path, ...finding };
  const lines = source.slice(0, offset).split("\n");
  return { field: path, ...finding, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}

/** What is wrong with the sender and the reply-to address of an email or of the brand. */
export function checkSenders(given: Pick<Brand, "from" | "replyTo">): FieldProblem[] {
  return (["from", "replyTo"] as const).flatMap((field) => {
    const text = given[field];
    if (!text) return [];
    const message = /\p{Cc}|\{[{%]/u.test(text)
      ? "Use an address on one line, without Liquid, such as Acme <hello@example.com>."
      : (field === "from" ? senderProblem : listProblem)(text);
    return message ? { field, message } : [];
  });
}

function checkStructure(definition: Definition): Problem[] {
  if (channelsOf(definition).length === 0)
    return [errorAt("content", "Write content for at least one channel.")];
  return Object.entries(definition.content).flatMap(
    ([locale, { email = {} as Partial<EmailDefinition> }]) => [
      ...checkSenders(email).map(({ field, message }) =>
        errorAt(`content.${locale}.email.${field}`, message),
      ),
      ...(email.blocks?.length === 0 ? [errorAt(`content.${locale}.email.blocks`, "Add a block.")] : []),
    ],
  );
}

/** Only the mistakes that leave nothing to preview. */
export function checkSyntax(definition: Definition): Problem[] {
  return fieldsOf(definition).flatMap((field) => {
    const parsed = parseField(field);
    return Array.isArray(parsed) ? [] : locate(field, parsed);
  });
}

/** The mistakes in a definition, errors first. */
export function checkDefinition(definition: Definition): Problem[] {
  const fields = fieldsOf(definition);
  // One block may use what another assigned.
  const assigned = new Set(
    fields
      .filter(({ name }) => name.startsWith("blocks."))
      .flatMap(({ source }) => [...source.matchAll(/\b(?:assign|capture)\s+([\w-]+)/g)])
      .map(([, name = ""]) => name),
  );
  const hasDigest = definition.digest !== undefined;
  const findings = fields.flatMap((field) => {
    const around = { assigned: field.name.startsWith("blocks.") ? assigned : new Set<string>(), hasDigest };
    return checkField(field, around).map((finding) => ({ field, finding }));
  });
  const problems = [
    ...checkStructure(definition),
    ...checkFlows(definition),
    ...findings
      .toSorted((a, b) => a.finding.severity.localeCompare(b.finding.severity))
      .slice(0, maxProblems)
      .map(({ field, finding }) => locate(field, finding)),
  ];
  return problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
}

/** A field that is half typed has none yet. */
export function usesIn(definition: Definition): Use[] {
  return fieldsOf(definition).flatMap((field) => {
    const parsed = parseField(field);
    return Array.isArray(parsed) ? usesOf(parsed) : [];
  });
}
