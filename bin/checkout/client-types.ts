import { groupBy } from "#server/platform/base/collections.ts";
import {
  type Document,
  endpointsOf,
  json,
  type Listed,
  type Schema,
  successOf,
} from "#server/platform/text/openapi.ts";
import { block, clientVerbOf, member, typeOf } from "#server/platform/text/schema-types.ts";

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

function declare(endpoint: Listed): string {
  const output = successOf(endpoint)[1].content?.[json]?.schema;
  const types = [
    member("input", typeOf(inputOf(endpoint), "sent")),
    member("output", output ? typeOf(output, "received") : "void"),
  ];
  return member(endpoint.path, block(types), { description: endpoint.summary });
}

/** The types of `belfry/client`, which so cannot differ from the server's. */
export function clientTypes(document: Document): string {
  const schemas = Object.entries(document.components.schemas).map(([name, schema]) =>
    member(name, typeOf(schema, "received"), { description: schema.description }),
  );
  const verbs = [...groupBy(endpointsOf(document), clientVerbOf)].map(([verb, endpoints]) =>
    member(verb, block(endpoints.map(declare))),
  );
  return `// The build writes this file from the OpenAPI document.

export interface Schemas ${block(schemas)}

export interface Endpoints ${block(verbs)}
`;
}
