import { createApi } from "./api/http/app.ts";
import { openApiDocument } from "./api/openapi/document.ts";
import { type Contract, contractOf, exchangeOf } from "./api/openapi/testing.ts";
import type { Ctx } from "./platform/runtime/context.ts";

const apiKey = "a-test-key-with-every-scope";

let contract: Promise<Contract> | undefined;

export const checkResponse: Contract = async (exchange) =>
  (await (contract ??= contractOf(openApiDocument(""))))(exchange);

export interface TestResponse {
  status: number;
  headers: Headers;
  // oxlint-disable-next-line no-explicit-any -- tests reach into whatever the API returned
  body: any;
}

/** Sends text and bytes as they are, and anything else as JSON. Paths start at the root: `/api/v1/…`. */
export type TestApi = (
  method: string,
  path: string,
  body?: unknown,
  headers?: Record<string, string>,
) => Promise<TestResponse>;

/** The API, with the tests' key in its environment. */
export function apiWithTestKey(ctx: Ctx): ReturnType<typeof createApi> {
  return createApi({ ...ctx, config: { ...ctx.config, apiKey } });
}

/**
 * Calls the REST API and the public routes in-process, with a key that has every scope. It throws if a
 * response is not as the OpenAPI document says.
 */
export function testApi(ctx: Ctx): TestApi {
  const api = apiWithTestKey(ctx);
  return async (method, path, body, headers) => {
    const asGiven = body === undefined || typeof body === "string" || body instanceof Uint8Array;
    const response = await api.request(path, {
      method,
      headers: { authorization: `Bearer ${apiKey}`, ...headers },
      body: asGiven ? (body as BodyInit | undefined) : JSON.stringify(body),
    });
    await checkResponse(exchangeOf(method, path, response));
    const isJson = response.headers.get("content-type")?.includes("json");
    const answer: unknown = await (isJson ? response.json() : response.text());
    return { status: response.status, headers: response.headers, body: answer };
  };
}
