import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, it } from "vitest";
import { runUntilIdle } from "#worker/testing.ts";
import { testShop } from "#server/sending/campaigns/testing.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { apiRoutes } from "../routes.ts";
import { testApi } from "#server/testing.ts";
import { openApiDocument } from "./document.ts";
import { contractOf } from "./testing.ts";
import { endpointsOf, json, successOf } from "#server/platform/text/openapi.ts";

const document = JSON.parse(JSON.stringify(openApiDocument("https://belfry.test")));
const endpoints = endpointsOf(document);

it("describes every route once, under an id of its own", () => {
  expect(endpoints).toHaveLength(apiRoutes.length);
  const ids = endpoints.map(({ operationId }) => operationId);
  expect(ids.filter((id, index) => ids.indexOf(id) !== index)).toEqual([]);
});

it("holds only valid schemas, and references that lead somewhere", () => {
  const ajv = new Ajv2020({ strict: false });
  JSON.stringify(document, (key, value) => {
    if (key === "$ref") expect(document).toHaveProperty(value.split("/").slice(1));
    if (key === "schema" && !ajv.validateSchema(value)) expect.fail(ajv.errorsText());
    return value;
  });
  for (const schema of Object.values(document.components.schemas))
    expect(ajv.validateSchema(schema!)).toBe(true);
});

it("puts each field where it travels, with the scope and the headers", () => {
  expect(document.paths["/templates/{key}/preview"].post).toMatchObject({
    operationId: "previewTemplate",
    security: [{ apiKey: ["read"] }],
    parameters: [
      { name: "key", in: "path", required: true },
      { $ref: "#/components/parameters/IdempotencyKey" },
      { $ref: "#/components/parameters/Traceparent" },
    ],
  });
  const { properties } = document.paths["/recipients/{id}"].put.requestBody.content[json].schema;
  expect(["email" in properties, "id" in properties]).toEqual([true, false]);
  expect(document.paths["/deliveries"].get.parameters).toContainEqual(
    expect.objectContaining({ name: "cursor", in: "query", required: false, schema: { type: "string" } }),
  );
  expect(successOf(document.paths["/keys/{id}"].delete)[0]).toBe("204");
  expect(document.components.schemas.NewNotification.required).toEqual(["template", "to"]);
  expect(document.components.schemas.Campaign.required).toContain("autoPause");
});

it("gives only examples that their routes accept", () => {
  const examples = apiRoutes.flatMap(({ input, example }) => (example ? { input, example } : []));
  expect(examples).not.toEqual([]);
  for (const { input, example } of examples) parseInput(input, example);
});

it("lets no test receive a missing, mistyped or extra field, or an unlisted status", async () => {
  const check = await contractOf(document);
  const answer = (body: object, status = 202): Promise<void> =>
    check({
      method: "POST",
      url: "/api/v1/notifications",
      status,
      contentType: json,
      text: async () => JSON.stringify(body),
    });
  await answer({ id: "n", traceId: "t" });
  await expect(answer({ id: "n" })).rejects.toThrow("traceId");
  await expect(answer({ id: 1, traceId: "t" })).rejects.toThrow("/id must be string");
  await expect(answer({ id: "n", traceId: "t", secret: 1 })).rejects.toThrow("secret");
  await expect(answer({ id: "n", traceId: "t" }, 200)).rejects.toThrow("not listed");
  await expect(answer({ error: { code: "odd", message: "", requestId: "" } }, 422)).rejects.toThrow(
    "/error/code",
  );
});

it("serves the document without a key, and answers every GET of a workspace in use as it says", async () => {
  const { ctx, draft } = await testShop(3);
  const api = testApi(ctx);
  const served = await api("GET", "/api/v1/openapi.json", undefined, { authorization: "" });
  expect(served.body).toEqual(document);

  const campaign = await draft({ window: { from: "0:00", to: "23:59" }, ratePerSecond: 100 });
  await api("POST", `/api/v1/campaigns/${campaign.id}/rehearse`);
  await runUntilIdle(ctx);
  await api("POST", `/api/v1/campaigns/${campaign.id}/start`);
  const sent = await api("POST", "/api/v1/notifications", { template: "news", to: "all-1" });
  const imported = await api("POST", "/api/v1/imports?list=all", "email\nada@example.com\nnobody\n");
  await api("PUT", "/api/v1/segments/named", {
    name: "Named",
    filter: { all: [{ field: "email", op: "exists" }] },
  });
  await api("POST", "/api/v1/recipients/all-1/devices", { platform: "fcm", token: "a-token" });
  await api("POST", "/api/v1/suppressions", { address: "gone@example.com" });
  await api("POST", "/api/v1/keys", { name: "Shop" });
  await runUntilIdle(ctx);
  const things: Record<string, unknown> = {
    campaigns: campaign.id,
    categories: "marketing",
    deliveries: (await api("GET", "/api/v1/deliveries")).body.data[0].id,
    imports: imported.body.id,
    lists: "all",
    members: "all-1",
    notifications: sent.body.id,
    providers: "mail",
    recipients: "all-1",
    segments: "named",
    templates: "news",
    versions: 1,
  };

  const reads = endpoints.filter(
    (endpoint) => endpoint.method === "GET" && successOf(endpoint)[1].content?.[json],
  );
  const statuses: number[] = [];
  for (const { path } of reads) {
    const filled = path.replaceAll(
      /([\w-]+)\/\{\w+\}/g,
      (_, kind) => `${kind}/${(things[kind] as string) ?? 1}`,
    );
    statuses.push((await api("GET", `/api/v1${filled}`)).status);
  }
  expect(statuses.filter((status) => status >= 500)).toEqual([]);
  // The rest need a query, or something that this workspace lacks.
  expect(statuses.filter((status) => status === 200).length).toBeGreaterThan(reads.length * 0.7);
});
