import { type Document, endpointsOf, follow, json, type Listed } from "#server/platform/text/openapi.ts";

function fieldNames({ components }: Document, { parameters, requestBody }: Listed): string[] {
  const body = follow(components.schemas, requestBody?.content[json]?.schema ?? {});
  return [
    ...parameters.flatMap((parameter) => ("name" in parameter ? parameter.name : [])),
    ...Object.keys(body.properties ?? {}),
  ];
}

/** Those that have every word: in their name or address if any do, and else in their fields or description. */
export function findEndpoints(document: Document, query: string): Listed[] {
  const words = query
    .toLowerCase()
    .replace(/\S*\/api\/v1/, "")
    .split(/\s+/);
  const having = (textOf: (endpoint: Listed) => unknown[]): Listed[] =>
    endpointsOf(document).filter((endpoint) => {
      const { method, path, summary, operationId } = endpoint;
      const text = [method, path, summary, operationId, ...textOf(endpoint)].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    });
  const named = having(({ tags }) => tags);
  return named.length > 0
    ? named
    : having((endpoint) => [endpoint.description, ...fieldNames(document, endpoint)]);
}
