import { mutation, query, router } from "./procedures.ts";
import { createKey, listKeys, revokeKey, rotateKey, updateKey } from "#server/workspace/keys/keys.ts";

export const keyRouter = router({
  list: query(listKeys),
  create: mutation(createKey),
  update: mutation(updateKey),
  rotate: mutation(rotateKey),
  revoke: mutation(revokeKey),
});
