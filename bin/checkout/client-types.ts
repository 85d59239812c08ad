import { groupBy } from "#server/platform/base/collections.ts";
import {
  clientVerbOf,
  type Document,
  endpointsOf,
  json,
  type Listed,
  type Schema,
  successOf,
} from "#server/platform/text/openapi.ts";
import { interfaceOf } from "../schema-types/index.ts";

/** The path's parameters, the query and the body, as the one object that the client takes. */
function inputOf({ parameters, requestBody }: Listed): Schema {
  const fields = parameters.filter((parameter) => "name" in parameter);
  const body = requestBody?.content[json]?.schema;
  if (body && fields.length === 0) return body;
  const properties = fields.map(
    ({ name, schema, description }) => [name, { ...schema, description }] as const,
  );
  return {
    type: "object",
    properties: { ...Object.fromEntries(properties), ...body?.properties },
    required: [...fields.flatMap(({ name, required }) => (required ? name : [])), ...(body?.required ?? [])],
  };
}

function objectOf(properties: Record<string, Schema>, description?: string): Schema {
  return { type: "object", properties, required: Object.keys(properties), description };
}

function describe(endpoint: Listed): [path: string, Schema] {
  const output = successOf(endpoint)[1].content?.[json]?.schema ?? { format: "void" };
  return [endpoint.path, objectOf({ input: inputOf(endpoint), output }, endpoint.summary)];
}

/** The types of `belfry/client`, which so cannot differ from the server's. */
export async function clientTypes(document: Document): Promise<string> {
  const components = document.components.schemas;
  const verbs = [...groupBy(endpointsOf(document), clientVerbOf)].map(
    ([verb, endpoints]) => [verb, objectOf(Object.fromEntries(endpoints.map(describe)))] as const,
  );
  const isSent = (pointer: string): boolean => /^#\/components\/schemas\/\w+\/[^/]+\/input\b/.test(pointer);
  return `// The build writes this file from the OpenAPI document.

type components = { schemas: Schemas };

export ${await interfaceOf("Schemas", components)}
export ${await interfaceOf("Endpoints", Object.fromEntries(verbs), { components, isSent })}`;
}
