import { megabyte, withBody } from "#server/platform/http/body-limit.ts";
import { notFound } from "#server/platform/base/errors.ts";
import type { RestContext } from "#server/workspace/requests/route.ts";
import { handleSmsReplies } from "#server/audience/consent/suppressions.ts";
import { receiveEvents } from "#server/providers/reports/events.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { badSignature } from "#server/channels/adapter/signatures.ts";
import { recentProviders } from "#server/providers/accounts/store.ts";

/** A sender is known only by its signature, which needs the whole body. */
export function receiveWebhook(c: RestContext): Promise<Response> {
  return withBody(c.get("ctx"), c.req.raw, { maxBytes: megabyte, fromStranger: true }, (body) =>
    answer(c, body),
  );
}

/** Answers 200 only once everything is stored, so that the provider repeats what we failed to keep. */
async function answer(c: RestContext, body: Buffer): Promise<Response> {
  const ctx = c.get("ctx");
  const key = c.req.param("key") ?? "";
  const provider = (await recentProviders(ctx).get()).get(key);
  const adapter = provider && adapterFor(provider.type);
  if (!provider || !adapter?.readWebhook) throw notFound("provider with webhooks named", key);

  if (!provider.config) throw badSignature();

  // A signature covers the address that the provider called, which a proxy may have rewritten since.
  const url = `${ctx.config.url}/hooks/${key}${/\?.*/.exec(c.req.url)?.[0] ?? ""}`;
  const request = { url, headers: c.req.raw.headers, body };
  const { events, replies, acknowledgement } = await adapter.readWebhook(
    provider.config,
    request,
    ctx.clock.now(),
    { ctx, providerKey: key },
  );
  await receiveEvents(ctx, provider.id, events);
  if (replies) await handleSmsReplies(ctx, replies);
  return c.body(acknowledgement?.body ?? "", 200, {
    "content-type": acknowledgement?.contentType ?? "text/plain",
  });
}
