import { block, member, typeOf } from "#server/platform/text/schema-types.ts";
import type { Installation } from "./installation.ts";

/** A file that tells `belfry/client` what `data` each published template takes. It changes only if a type does. */
export async function templateTypes(installation: Pick<Installation, "dataSchemas">): Promise<string> {
  const templates: string[] = [];
  let cursor: string | null = null;
  do {
    const page = await installation.dataSchemas(cursor);
    templates.push(...page.data.map(({ template, schema }) => member(template, typeOf(schema, "sent"))));
    cursor = page.nextCursor;
  } while (cursor);
  return `// Written by \`belfry types\`. Run it again after publishing a template.
import type {} from "belfry/client";

declare module "belfry/client" ${block([`interface Templates ${block(templates)}`])}
`;
}
