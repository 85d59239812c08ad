// The build bundles this folder with its packages as `#schema-types`, so that an installed Belfry needs none of them.
import openapiTS, { astToString, type OpenAPI3, stringToAST } from "openapi-typescript";
import ts from "typescript";
import type { Schema } from "../../server/platform/text/openapi.ts";

interface Options {
  /** What the members may refer to, which they do as `components["schemas"][name]`. */
  components?: Record<string, Schema>;
  /** What is sent may be a `Date` or a read-only array, since it goes through `JSON.stringify`. */
  isSent?: (pointer: string) => boolean;
}

function typeNode(text: string): ts.TypeNode {
  return (stringToAST(`type T = ${text}`)[0] as ts.TypeAliasDeclaration).type;
}

/** The library does not read `propertyNames`, so a record whose keys are a known few is given them as properties. */
function withKeysListed(schemas: Record<string, Schema>): unknown {
  return JSON.parse(JSON.stringify(schemas), (_key, value: Schema | null) => {
    if (value?.type !== "object" || !value.propertyNames) return value;
    const { propertyNames, additionalProperties, ...rest } = value;
    const keys = (schemas[propertyNames.$ref?.split("/").at(-1) ?? ""] ?? propertyNames).enum;
    if (!keys) return value;
    return {
      ...rest,
      properties: Object.fromEntries(keys.map((key) => [String(key), additionalProperties])),
    };
  });
}

function membersOf(node: ts.Node | undefined): ts.PropertySignature[] {
  const has = node && (ts.isInterfaceDeclaration(node) || ts.isTypeLiteralNode(node));
  return has ? node.members.filter(ts.isPropertySignature) : [];
}

const nameOf = ({ name }: ts.PropertySignature): string => (name as ts.Identifier).text;

/** The source of a TypeScript interface with a member for each JSON Schema. */
export async function interfaceOf(
  name: string,
  members: Record<string, Schema>,
  { components, isSent = () => false }: Options = {},
): Promise<string> {
  const schemas = withKeysListed({ ...components, ...members });
  const document = { openapi: "3.1.0", info: { title: name, version: "1" }, components: { schemas } };
  const nodes = await openapiTS(document as OpenAPI3, {
    silent: true,
    // A field with a default may be left out of a request, and an answer lists it as required.
    defaultNonNullable: false,
    transform(given, { path = "" }) {
      const { type, format, not } = given as Schema;
      if (format === "void") return typeNode("void");
      if (not?.type === "null") return typeNode("NonNullable<unknown>");
      const isTime = type === "string" && format === "date-time";
      return isTime && isSent(path) ? typeNode("string | Date") : undefined;
    },
    postTransform: (type, { path = "" }) =>
      ts.isArrayTypeNode(type) && isSent(path)
        ? ts.factory.createTypeOperatorNode(ts.SyntaxKind.ReadonlyKeyword, type)
        : undefined,
  });
  const all = nodes.flatMap(membersOf).find((member) => nameOf(member) === "schemas")?.type;
  const wanted = membersOf(all).filter((member) => Object.hasOwn(members, nameOf(member)));
  return astToString(ts.factory.createInterfaceDeclaration(undefined, name, undefined, undefined, wanted));
}
