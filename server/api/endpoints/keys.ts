import {
  createKey,
  exportKeys,
  listKeys,
  revokeKey,
  rotateKey,
  updateKey,
} from "#server/workspace/keys/keys.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { mutation, query, router } from "./procedures.ts";

export const keyRoutes: Route[] = [
  route("GET", "/keys", listKeys, "List keys"),
  csvRoute("/keys.csv", exportKeys, "Export keys"),
  route("POST", "/keys", createKey, "Create a key", {
    status: 201,
    description: "It can have no scope or lane that its maker lacks.",
    example: { name: "Sign-in service", scopes: ["notifications:send"], lanes: ["critical"] },
  }),
  route("PATCH", "/keys/:id", updateKey, "Update a key", {
    description: "The change holds within a second.",
    example: { id: 3, ratePerSecond: 200 },
  }),
  route("POST", "/keys/:id/rotate", rotateKey, "Rotate a key", {
    description:
      "Gives the key a new token. The old one goes on working for `overlapSeconds`, so that a deploy breaks nothing.",
    example: { id: 3, overlapSeconds: 3600 },
  }),
  route("DELETE", "/keys/:id", revokeKey, "Revoke a key"),
];

export const keyRouter = router({
  list: query(listKeys),
  create: mutation(createKey),
  update: mutation(updateKey),
  rotate: mutation(rotateKey),
  revoke: mutation(revokeKey),
});
