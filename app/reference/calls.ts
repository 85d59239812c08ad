import {
  clientVerbOf,
  type Document,
  follow,
  json,
  type Listed,
  type Schema,
  successOf,
} from "#server/platform/text/openapi.ts";
import { clientCall, curlCall, literal } from "../_ui/snippets.ts";

type Fields = Record<string, unknown>;

/** The least that fits a schema, with each text named in capitals for the reader to replace. */
function placeholder(components: Record<string, Schema>, given: Schema, name: string): unknown {
  const schema = follow(components, given);
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return placeholder(components, choice, name);
  if ("const" in schema || schema.enum) return schema.const ?? schema.enum?.[0];
  switch ([schema.type].flat()[0]) {
    case "object":
      return Object.fromEntries(
        (schema.required ?? []).map((field) => [
          field,
          placeholder(components, schema.properties?.[field] ?? {}, field),
        ]),
      );
    case "array":
      return [placeholder(components, typeof schema.items === "object" ? schema.items : {}, name)];
    case "integer":
    case "number":
      return schema.minimum ?? 1;
    case "boolean":
      return true;
    default:
      return schema.format === "date-time"
        ? "2027-03-01T09:00:00Z"
        : name.replaceAll(/[A-Z]/g, "_$&").toUpperCase();
  }
}

/** An endpoint's example, or else its required fields, as a command and as TypeScript. */
export function callsOf(
  { components, servers }: Document,
  endpoint: Listed,
): { curl: string; typescript: string } {
  const { method, path, parameters, requestBody } = endpoint;
  const valuesIn = (place: string): Fields =>
    Object.fromEntries(
      parameters.flatMap((field) =>
        "in" in field && field.in === place && (field.required || field.example !== undefined)
          ? [[field.name, field.example ?? placeholder(components.schemas, field.schema, field.name)]]
          : [],
      ),
    );
  const [inPath, inQuery] = [valuesIn("path"), valuesIn("query")];
  const content = requestBody?.content[json];
  const body =
    content && ((content.example ?? placeholder(components.schemas, content.schema, "")) as Fields);

  const base = servers[0]?.url ?? "";
  const query = new URLSearchParams(inQuery as Record<string, string>).toString();
  const address = path.replaceAll(/\{(\w+)\}/g, (_, name: string) =>
    encodeURIComponent(String(inPath[name])),
  );
  const verb = clientVerbOf(endpoint);
  const upload = verb === "upload" ? ` \\\n  --data-binary @people.csv` : "";
  const curl = curlCall(method, `${base}${address}${query && `?${query}`}`, body) + upload;

  const input = { ...inPath, ...inQuery, ...body };
  const given = [
    literal(path),
    ...(upload ? ["file"] : []),
    ...(Object.keys(input).length > 0 ? [literal(input)] : []),
  ].join(", ");
  const answer = successOf(endpoint)[1].content;
  const isList = method === "GET" && answer?.[json]?.schema.properties?.nextCursor;
  const call = endpoint.operationId === "sendNotification" ? `send(${literal(input)})` : `${verb}(${given})`;
  const statement = isList
    ? `for await (const item of belfry.list(${given})) {\n  console.log(item);\n}`
    : `${answer ? "const answer = " : ""}await belfry.${call};`;
  return { curl, typescript: clientCall(base.replace(/\/api\/v1$/, ""), statement) };
}
