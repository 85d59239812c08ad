import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { imagePath, serveImage } from "#server/content/surroundings/images.ts";
import { kilobyte, withBody } from "#server/platform/http/body-limit.ts";
import { previewLinkPath } from "#server/sending/previews/preview.ts";
import type { RestEnv } from "#server/workspace/requests/route.ts";
import { receiveWebhook } from "../callbacks/hooks.ts";
import { receiptRoutes } from "../callbacks/receipts.ts";
import { trackingRoutes } from "../callbacks/tracking.ts";
import { postCentre, postLinkRequest, showCentre } from "../recipient-pages/centre.ts";
import { postUndo, postUnsubscribe, showUnsubscribe } from "../recipient-pages/leaving.ts";
import { postSignUp, serveConfirmation, showSignUp } from "../recipient-pages/sign-up.ts";
import { browserInboxRoutes } from "./browser-inbox.ts";

const formRules = { maxBytes: 512 * kilobyte, fromStranger: true };
const signUpLimit = bodyLimit({ maxSize: 8 * kilobyte, onError: (c) => c.body(null, 413) });

/** Addresses that providers, mail clients and recipients call, with no API key. */
export const publicRoutes = new Hono<RestEnv>()
  .route("/", browserInboxRoutes)
  .route("/", receiptRoutes)
  .route("/", trackingRoutes)
  .post("/hooks/:key", receiveWebhook)
  .get("/p/:token", showCentre)
  .post("/p/:token", (c) =>
    withBody(c.var.ctx, c.req.raw, formRules, (body) => postCentre(c, new URLSearchParams(body.toString()))),
  )
  .get("/p/:token/link", showCentre)
  .post("/p/:token/link", postLinkRequest)
  .get("/u/:token", showUnsubscribe)
  .post("/u/:token", postUnsubscribe)
  .get("/u/:token/undo", showUnsubscribe)
  .post("/u/:token/undo", postUndo)
  .get("/subscribe/:key", showSignUp)
  .post("/subscribe/:key", signUpLimit, postSignUp)
  .on(["GET", "POST"], "/confirm/:token", serveConfirmation)
  .get(`${imagePath}/:name`, (c) => serveImage(c.var.ctx, c.req.param("name")))
  .get(`${previewLinkPath}/:name`, (c) =>
    c.text("This link is from a preview. In a real message it leads to that person's own page."),
  );
