import { z } from "zod";
import { operation } from "#server/workspace/access/operation.ts";
import { sql } from "#server/platform/db/sql.ts";
import { aside } from "../rendering/aside.ts";
import { definitionSchema } from "../definition/definition.ts";
import { recipientFields } from "../liquid/person.ts";
import { pathText } from "../liquid/uses.ts";

/** What a definition can print: its own `data`, the recipient's fields, the attributes in use, and the links. */
export const listVariables = operation({
  permission: "read",
  input: z.strictObject({ definition: definitionSchema }),
  output: z.object({
    variables: z.array(
      z.object({
        /** As Liquid writes it. `[]` stands for each item of a list. */
        path: z.string(),
        group: z.enum(["data", "digest", "recipient", "attributes", "links"]),
        used: z.boolean(),
        /** It is always printed, with no default. */
        required: z.boolean(),
      }),
    ),
    exampleData: z
      .record(z.string(), z.unknown())
      .describe("The sample data, with a placeholder for each required value that it lacks."),
  }),
  async run(ctx, { definition }) {
    const attributes = await ctx.db.query<{ name: string }>(sql`
      select name from (
        (select attributes from belfry.recipients order by id desc limit 1000)
        union all (select attributes from belfry.recipients order by id limit 1000)
      ) sample, jsonb_object_keys(attributes) name
      group by name order by name not in ('firstName', 'lastName'), count(*) desc, name limit 200`);
    const uses = await aside("uses", definition);
    const required = new Set(
      uses.filter(({ needed }) => needed === "always").map(({ path }) => pathText(path)),
    );
    const used = new Set(uses.map(({ path }) => pathText(path)));
    const usedUnder = (start: string): string[] => [...used].filter((path) => path.startsWith(start));

    const groups = {
      data: [
        ...usedUnder("data"),
        ...Object.keys(definition.sampleData ?? {}).map((name) => pathText(["data", name])),
      ],
      digest: definition.digest ? ["digest.count", "digest.items"] : [],
      recipient: recipientFields.map((name) => `recipient.${name}`),
      attributes: [
        ...attributes.map(({ name }) => pathText(["recipient", "attributes", name])),
        ...usedUnder("recipient.attributes"),
      ],
      links: ["links.unsubscribe", "links.preferences"],
    };
    const variables = (["data", "digest", "recipient", "attributes", "links"] as const).flatMap((group) =>
      [...new Set(groups[group])].map((path) => ({
        path,
        group,
        used: used.has(path),
        required: required.has(path),
      })),
    );
    return { variables, exampleData: await aside("exampleData", definition) };
  },
});
