import type { z } from "zod";
import { BelfryError, type ErrorCode } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import type { Page } from "#server/platform/db/pagination.ts";
import { listDataSchemas } from "#server/content/templates/data-schema.ts";
import { listTemplates } from "#server/content/templates/list.ts";
import { pushTemplate } from "#server/content/publishing/publish.ts";
import { getTemplate } from "#server/content/templates/templates.ts";
import type { Template } from "#server/content/templates/views.ts";

type Push = z.input<typeof pushTemplate.input>;

/** The Belfry that templates are pulled from and pushed to. */
export interface Installation {
  list(cursor: string | null): Promise<Page<Pick<Template, "key" | "version">>>;
  get(key: string): Promise<Template>;
  push(input: Push): Promise<Template>;
  dataSchemas(cursor: string | null): Promise<z.output<typeof listDataSchemas.output>>;
}

export function localInstallation(ctx: ActorCtx): Installation {
  return {
    list: (cursor) => listTemplates(ctx, { cursor }),
    get: (key) => getTemplate(ctx, { key }),
    push: (input) => pushTemplate(ctx, input),
    dataSchemas: (cursor) => listDataSchemas(ctx, { cursor }),
  };
}

const paged = (path: string, cursor: string | null): string => (cursor ? `${path}?cursor=${cursor}` : path);

export function remoteInstallation(url: string, apiKey: string): Installation {
  async function call<Answer>(path: string, body?: object): Promise<Answer> {
    const response = await fetch(`${url.replace(/\/+$/, "")}/api/v1${path}`, {
      method: body ? "POST" : "GET",
      headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(60_000),
    }).catch(() => undefined);
    const answer = (await response?.json().catch(() => undefined)) as
      { error?: { code: ErrorCode; message: string } } | undefined;
    if (response?.ok && answer) return answer as Answer;
    if (answer?.error) throw new BelfryError(answer.error.code, answer.error.message);
    throw new BelfryError("unavailable", `No Belfry answers at ${url}.`);
  }
  return {
    list: (cursor) => call(paged("/templates", cursor)),
    get: (key) => call(`/templates/${encodeURIComponent(key)}`),
    push: ({ key, ...body }) => call(`/templates/${encodeURIComponent(key)}/push`, body),
    dataSchemas: (cursor) => call(paged("/data-schemas", cursor)),
  };
}
