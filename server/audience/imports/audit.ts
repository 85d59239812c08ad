import type { Audit } from "#server/workspace/access/audited.ts";
import { findImport } from "./store.ts";

export function importAudit(happened: string): Audit<{ id: string }> {
  return {
    action: `import.${happened}`,
    subject: ({ id }) => id,
    name: async (ctx, id) => (await findImport(ctx.db, id))?.fileName,
  };
}
