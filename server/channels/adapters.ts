import { inboxAdapter } from "./in-app/adapter.ts";
import type { Adapter } from "./adapter/adapter.ts";
import { apnsAdapter } from "./push/apns/adapter.ts";
import { fcmAdapter } from "./push/fcm/adapter.ts";
import { gatewayAdapter } from "./gateway/adapter.ts";
import { resendAdapter } from "./email/resend/adapter.ts";
import { sandboxAdapter } from "./sandbox/adapter.ts";
import { sendgridAdapter } from "./email/sendgrid/adapter.ts";
import { sesAdapter } from "./email/ses/adapter.ts";
import { smtpAdapter } from "./email/smtp/adapter.ts";
import { twilioAdapter } from "./sms/twilio/adapter.ts";
import { webPushAdapter } from "./push/webpush/adapter.ts";

/** The types that people may add, in the order the console offers them. */
const addable: Record<string, Adapter> = {
  smtp: smtpAdapter,
  resend: resendAdapter,
  sendgrid: sendgridAdapter,
  ses: sesAdapter,
  twilio: twilioAdapter,
  fcm: fcmAdapter,
  apns: apnsAdapter,
  webpush: webPushAdapter,
  http: gatewayAdapter,
  sandbox: sandboxAdapter,
};

const adapters: Record<string, Adapter> = { ...addable, inbox: inboxAdapter };

export const providerTypes = Object.keys(addable);

export function adapterFor(type: string): Adapter {
  const adapter = adapters[type];
  if (!adapter) throw new Error(`This version of Belfry has no provider of type "${type}".`);
  return adapter;
}

export function reachesPlatform(type: string, platform: string | null | undefined): boolean {
  const own = adapterFor(type).platform;
  return own === undefined || own === platform;
}
