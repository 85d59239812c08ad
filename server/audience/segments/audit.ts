import { Secret } from "#server/workspace/access/audit-changes.ts";
import type { Audit } from "#server/workspace/access/audited.ts";
import { type Filter, membersOf } from "./filter.ts";

const identifying = new Set(["id", "email", "phone", "name"]);

/** A condition may name people, who could then never be erased from the log. */
function anonymous(filter: Filter): object {
  if (!("field" in filter)) return { ["all" in filter ? "all" : "any"]: membersOf(filter).map(anonymous) };
  return identifying.has(filter.field) ? { ...filter, value: new Secret(filter.value) } : filter;
}

export function segmentAudit(happened: string): Audit<{ key: string }> {
  return {
    action: `segment.${happened}`,
    subject: ({ key }) => key,
    async state(ctx, key) {
      const segment = await ctx.prisma.segment.findUnique({ where: { key } });
      return segment && { name: segment.name, filter: anonymous(segment.filter as Filter) };
    },
  };
}
