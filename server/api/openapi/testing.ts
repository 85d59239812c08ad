import type { ValidateFunction } from "ajv";
import { TrieRouter } from "hono/router/trie-router";
import {
  type Answer,
  type Document,
  endpointsOf,
  follow,
  json,
  type Listed,
  type Schema,
} from "#server/platform/text/openapi.ts";

export interface Exchange {
  method: string;
  url: string;
  status: number;
  contentType: string | null | undefined;
  /** Asked for only if the body is JSON. */
  text: () => Promise<string>;
}

export class Breach extends Error {}

/** Throws if a response is not one that the document allows. Paths that the document lacks are not judged. */
export type Contract = (exchange: Exchange) => Promise<void>;

/** The document leaves answers open to new fields. A test must notice a field that it does not name. */
function closed<Value>(value: Value): Value {
  return JSON.parse(
    JSON.stringify(value).replaceAll("#/components/schemas/", "belfry:"),
    (key, schema: Schema | null) =>
      key !== "properties" && schema?.type === "object" && schema.properties
        ? { additionalProperties: false, ...schema }
        : schema,
  );
}

/** Each schema is compiled when a response first needs it. */
export async function contractOf(document: Document): Promise<Contract> {
  const { Ajv2020 } = await import("ajv/dist/2020.js");
  const ajv = new Ajv2020({
    strict: false,
    meta: false,
    validateSchema: false,
    inlineRefs: false,
    logger: false,
    code: { optimize: false },
    formats: { "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/ },
  });
  for (const [name, schema] of Object.entries(closed(document.components.schemas))) {
    ajv.addSchema(schema, `belfry:${name}`);
  }
  const validators = new Map<Schema, ValidateFunction>();
  const router = new TrieRouter<Listed>();
  for (const endpoint of endpointsOf(document)) {
    router.add(endpoint.method, `/api/v1${endpoint.path.replaceAll(/\{(\w+)\}/g, ":$1")}`, endpoint);
  }

  return async ({ method, url, status, contentType, text }) => {
    const { pathname } = new URL(url, "http://localhost");
    const [endpoint] = router.match(method, pathname)[0][0] ?? [];
    if (!endpoint) return;
    const breach = (what: string): Error =>
      new Breach(`${method} ${pathname} answered ${status} against the OpenAPI document: ${what}`);

    const documented = endpoint.responses[status];
    if (!documented) throw breach("that status is not listed.");
    const { content } = follow<Answer>(document.components.responses, documented);
    if (!content) return;
    const [type = ""] = (contentType ?? "").split(";");
    const schema = content[type]?.schema;
    if (!schema) throw breach(`"${type}" is not its media type.`);
    if (type !== json) return;

    const validate = validators.get(schema) ?? ajv.compile(closed(schema));
    validators.set(schema, validate);
    const body = await text();
    if (validate(JSON.parse(body))) return;
    const faults = validate.errors!.map(
      (error) => `${error.instancePath} ${error.message} ${JSON.stringify(error.params)}`,
    );
    throw breach(`${faults.join("; ")}\n${body.slice(0, 2000)}`);
  };
}

export function exchangeOf(method: string, url: string, response: Response): Exchange {
  const contentType = response.headers.get("content-type");
  return { method, url, status: response.status, contentType, text: () => response.clone().text() };
}
