import { randomUUID } from "node:crypto";
import { deleteApp, initializeApp } from "firebase-admin/app";
import { getMessaging, type Message } from "firebase-admin/messaging";

export interface Request {
  path: string;
  body: object;
}

export interface Builder {
  /** Rejects if the SDK finds the message invalid. */
  build(message: Message): Promise<Request>;
  close(): Promise<void>;
}

/**
 * The SDK checks and builds each request, and we carry it. Its own transport sends five times after a reset or a
 * 503, hides the status and headers, and never settles if the answer is cut short, with no switch for any of that.
 */
export function createBuilder(projectId: string): Builder {
  // Without a credential of its own it would look for one in the environment.
  const credential = { getAccessToken: () => Promise.reject(new Error("The SDK must not send by itself.")) };
  const app = initializeApp({ projectId, credential }, randomUUID());
  const messaging = getMessaging(app);
  // A private member, so the SDK's version is pinned. `send` returns the `name` in what this returns.
  Reflect.set(messaging, "messagingRequestHandler", {
    invokeRequestHandler: (_host: string, path: string, body: object) => ({ name: { path, body } }),
  });
  let closing: Promise<void> | undefined;
  return {
    build: async (message) => (await messaging.send(message)) as unknown as Request,
    close: () => (closing ??= deleteApp(app)),
  };
}
