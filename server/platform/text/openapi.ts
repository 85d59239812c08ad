// The part of OpenAPI 3.1 that Belfry's document uses. This file is pure, so the console may use it too.

export interface Schema {
  $ref?: string;
  type?: string | string[];
  description?: string;
  format?: string;
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  not?: Schema;
  items?: Schema | boolean;
  prefixItems?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  propertyNames?: Schema;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
  pattern?: string;
  contentMediaType?: string;
}

export interface Parameter {
  name: string;
  in: "path" | "query" | "header";
  required?: boolean;
  description?: string;
  schema: Schema;
  example?: unknown;
}

/** By media type. */
export type Content = Record<string, { schema: Schema; example?: unknown }>;

export interface Answer {
  description: string;
  headers?: Record<string, { description: string; schema: Schema }>;
  content?: Content;
}

export interface Reference {
  $ref: string;
}

export interface Endpoint {
  operationId: string;
  summary: string;
  description?: string;
  tags: string[];
  /** The scope that the key needs. */
  security: { apiKey: string[] }[];
  parameters: (Parameter | Reference)[];
  requestBody?: { required: boolean; content: Content };
  /** By status. The first is the success. */
  responses: Record<string, Answer | Reference>;
}

export interface Document {
  openapi: string;
  info: {
    title: string;
    version: string;
    description: string;
    license: { name: string; identifier: string };
  };
  servers: { url: string }[];
  tags: { name: string }[];
  /** By path, then by method in lower case. */
  paths: Record<string, Record<string, Endpoint>>;
  components: {
    schemas: Record<string, Schema>;
    parameters: Record<string, Parameter>;
    responses: Record<string, Answer>;
    securitySchemes: Record<string, object>;
  };
}

export const json = "application/json";

export function refTo(kind: keyof Document["components"], name: string): Reference {
  return { $ref: `#/components/${kind}/${name}` };
}

export function nameOf(ref: string): string {
  return ref.slice(ref.lastIndexOf("/") + 1);
}

/** The component that `value` refers to, or `value` itself. */
export function follow<Value extends object>(
  components: Record<string, Value>,
  value: Value | Reference,
): Value {
  const { $ref, ...own } = value as Partial<Reference>;
  return $ref === undefined
    ? (value as Value)
    : { ...follow(components, components[nameOf($ref)] as Value), ...own };
}

export interface Listed extends Endpoint {
  /** In upper case. */
  method: string;
  path: string;
}

export function endpointsOf(document: Document): Listed[] {
  return Object.entries(document.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, endpoint]) => ({
      ...endpoint,
      method: method.toUpperCase(),
      path,
    })),
  );
}

export function successOf(endpoint: Endpoint): [status: string, answer: Answer] {
  return Object.entries(endpoint.responses)[0] as [string, Answer];
}

/** The method of `belfry/client` that calls it. */
export function clientVerbOf(endpoint: Listed): string {
  const [, { content }] = successOf(endpoint);
  if (content && !content[json]) return "download";
  return endpoint.requestBody && !endpoint.requestBody.content[json]
    ? "upload"
    : endpoint.method.toLowerCase();
}
