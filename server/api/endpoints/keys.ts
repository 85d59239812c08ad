import * as keys from "#server/workspace/keys/keys.ts";
import { csvRoute, mutation, query } from "./table.ts";

export const keyEndpoints = {
  list: query(keys.listKeys, "GET /keys", "List keys"),
  export: csvRoute(keys.exportKeys, "/keys.csv", "Export keys"),
  create: mutation(keys.createKey, "POST /keys", "Create a key", {
    status: 201,
    description: "It can have no scope or lane that its maker lacks.",
    example: { name: "Sign-in service", scopes: ["notifications:send"], lanes: ["critical"] },
  }),
  update: mutation(keys.updateKey, "PATCH /keys/:id", "Update a key", {
    description: "The change holds within a second.",
    example: { id: 3, ratePerSecond: 200 },
  }),
  rotate: mutation(keys.rotateKey, "POST /keys/:id/rotate", "Rotate a key", {
    description:
      "Gives the key a new token. The old one goes on working for `overlapSeconds`, so that a deploy breaks nothing.",
    example: { id: 3, overlapSeconds: 3600 },
  }),
  revoke: mutation(keys.revokeKey, "DELETE /keys/:id", "Revoke a key"),
};
