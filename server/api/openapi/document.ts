import { z } from "zod";
import manifest from "#package" with { type: "json" };
import { inWords } from "#server/platform/text/field-words.ts";
import type { Route } from "#server/workspace/requests/route.ts";
import { routesOf } from "../endpoints/table.ts";
import { apiRoutes, subjects } from "../routes.ts";
import { namedSchemas, requestParts } from "./components.ts";
import { errorAnswers, introduction, replayedHeader, sharedParameters } from "./conventions.ts";
import { toJsonSchemas } from "./json-schema.ts";
import {
  type Answer,
  type Content,
  type Document,
  type Endpoint,
  follow,
  json,
  type Parameter,
  refTo,
  type Schema,
} from "#server/platform/text/openapi.ts";

const pathParameter = /:(\w+)/g;

/** "Pause a campaign" is `pauseCampaign`. */
function operationIdOf(summary: string): string {
  const words =
    summary
      .toLowerCase()
      .replaceAll(/['’]s\b/g, "")
      .match(/[a-z\d]+/g) ?? [];
  return words
    .filter((word) => !["a", "an", "the"].includes(word))
    .join(" ")
    .replaceAll(/ (.)/g, (_, letter: string) => letter.toUpperCase());
}

/** An address cannot say null. */
function withoutNull({ anyOf, ...schema }: Schema): Schema {
  const others = anyOf?.filter(({ type }) => type !== "null");
  if (Array.isArray(schema.type)) {
    const types = schema.type.filter((type) => type !== "null");
    return { ...schema, type: types.length === 1 ? types[0] : types };
  }
  return others?.length === 1 ? { ...others[0], ...schema } : { ...schema, anyOf: others };
}

function fileContent(types: string[]): Content {
  return Object.fromEntries(
    types.map((type) => [type, { schema: { type: "string", contentMediaType: type } }]),
  );
}

/** An operation has one input. The document gives each field its place: the path, the query or the body. */
function describeRequest(
  route: Route,
  input: Schema,
  components: Record<string, Schema>,
): Pick<Endpoint, "parameters" | "requestBody"> {
  const whole = follow(components, input);
  const { properties = {}, required = [] } = whole;
  const example = route.example as Record<string, unknown> | undefined;
  const inPath = Array.from(route.path.matchAll(pathParameter), ([, name]) => name as string);
  const others = Object.keys(properties).filter((name) => !inPath.includes(name));
  const hasJsonBody = !["GET", "DELETE"].includes(route.method) && !route.upload;

  const parameter = (name: string, place: "path" | "query"): Parameter => {
    const { description, ...schema } = withoutNull(properties[name] ?? { type: "string" });
    const isRequired = place === "path" || required.includes(name);
    return { name, in: place, required: isRequired, description, schema, example: example?.[name] };
  };
  const parameters = [
    ...inPath.map((name) => parameter(name, "path")),
    ...(hasJsonBody ? [] : others.map((name) => parameter(name, "query"))),
    ...(route.method === "POST"
      ? Object.keys(sharedParameters).map((name) => refTo("parameters", name))
      : []),
  ];
  if (route.upload)
    return { parameters, requestBody: { required: true, content: fileContent(route.upload) } };
  if (!hasJsonBody || (whole.properties && others.length === 0)) return { parameters };

  const inBody = <Value>(fields: Record<string, Value>): Record<string, Value> =>
    Object.fromEntries(Object.entries(fields).filter(([name]) => !inPath.includes(name)));
  const needed = required.filter((name) => !inPath.includes(name));
  const schema = inPath.length === 0 ? input : { ...whole, properties: inBody(properties), required: needed };
  const content = { [json]: { schema, example: example && inBody(example) } };
  return { parameters, requestBody: { required: needed.length > 0, content } };
}

function describeAnswers(
  { method, status = 200, output }: Route,
  schemas: Map<z.ZodType, Schema>,
): Endpoint["responses"] {
  const headers = method === "POST" ? replayedHeader : undefined;
  const schema = typeof output === "string" ? undefined : schemas.get(output);
  const content = typeof output === "string" ? fileContent([output]) : schema && { [json]: { schema } };
  const description = { 200: "Done.", 201: "Created.", 202: "Accepted. The work goes on in the background." }[
    status
  ];
  const success: Record<number, Answer> = content
    ? { [status]: { description, headers, content } }
    : { 204: { description: "Done. There is no body.", headers } };
  const errors = errorAnswers.filter((error) => method !== "GET" || !["400", "413"].includes(error.status));
  return {
    ...success,
    ...Object.fromEntries(errors.map((error) => [error.status, refTo("responses", error.name)])),
  };
}

/** The OpenAPI document of the installation at `url`, made from the routes and their operations' schemas. */
export function openApiDocument(url: string): Document {
  const names = new Map(Object.entries(namedSchemas).map(([name, schema]) => [schema, name]));
  const outputs = apiRoutes.flatMap(({ output }) =>
    typeof output === "string" || output instanceof z.ZodVoid ? [] : output,
  );
  const requests = toJsonSchemas(
    [...apiRoutes.map(({ input }) => input), ...Object.values(requestParts)],
    names,
    "request",
  );
  const answers = toJsonSchemas([...outputs, ...names.keys()], names, "answer");
  // A component that requests use too must keep its optional fields.
  const schemas = { ...answers.components, ...requests.components };

  const paths: Document["paths"] = {};
  for (const [subject, table] of Object.entries(subjects)) {
    for (const route of routesOf(table)) {
      const methods = (paths[route.path.replaceAll(pathParameter, "{$1}")] ??= {});
      methods[route.method.toLowerCase()] = {
        operationId: operationIdOf(route.summary),
        summary: route.summary,
        description: route.description,
        tags: [inWords(subject)],
        security: [{ apiKey: route.permission === "public" ? [] : [route.permission] }],
        ...describeRequest(route, requests.schemas.get(route.input) ?? {}, schemas),
        responses: describeAnswers(route, answers.schemas),
      };
    }
  }

  return {
    openapi: "3.1.0",
    info: {
      title: "Belfry",
      version: manifest.version,
      description: introduction,
      license: { name: manifest.license, identifier: manifest.license },
    },
    servers: [{ url: `${url}/api/v1` }],
    tags: Object.keys(subjects).map((subject) => ({ name: inWords(subject) })),
    paths,
    components: {
      schemas: Object.fromEntries(Object.entries(schemas).toSorted(([a], [b]) => a.localeCompare(b))),
      parameters: sharedParameters,
      responses: Object.fromEntries(errorAnswers.map(({ name, answer }) => [name, answer])),
      securitySchemes: {
        apiKey: { type: "http", scheme: "bearer", description: "An API key, from the console." },
      },
    },
  };
}
