import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { api, type Outputs } from "#app/_ui/api.ts";
import { humanize } from "#app/_ui/format.ts";
import { splitCamelCase } from "#server/platform/text/field-words.ts";
import type { Definition } from "#server/content/definition/definition.ts";

export type Variable = Outputs["templates"]["variables"]["variables"][number];

export function useVariableList(definition: Definition): Outputs["templates"]["variables"] {
  const { data } = useQuery({
    queryKey: ["variables", definition],
    queryFn: () => api.templates.variables.mutate({ definition }),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return data ?? { variables: [], exampleData: definition.sampleData ?? {} };
}

export function useVariables(definition: Definition): Variable[] {
  return useVariableList(definition).variables;
}

/** The top-level keys of `data` among these. */
export function dataKeysOf(variables: Variable[]): string[] {
  const keys = variables.flatMap(({ path }) => {
    const [, plain, quoted] = /^data(?:\.([^.[]+)|\["([^"]+)"\])/.exec(path) ?? [];
    return plain ?? quoted ?? [];
  });
  return [...new Set(keys)];
}

export const variableGroups: Record<Variable["group"], string> = {
  recipient: "The recipient",
  attributes: "Their attributes",
  data: "Sent with each message",
  digest: "The digest",
  links: "Links",
};

/** `recipient.attributes.firstName` is "First name". */
export function variableName(path: string): string {
  if (path === "recipient.name") return "Full name";
  if (path === "recipient.locale") return "Language";
  const own = path.replace(/^(recipient\.attributes|\w+)\.?/, "").replace(/^\["(.*)"\]$/, "$1");
  return humanize(splitCamelCase(own));
}

/** Liquid that lists a digest's sends by the first of the sample's values. */
export function loopOverDigest({ sampleData = {} }: Definition): string {
  const name = Object.keys(sampleData).find((key) => /^[A-Za-z_]\w*$/.test(key)) ?? "title";
  return `{% for item in digest.items %}\n- {{ item.${name} }}\n{% endfor %}`;
}
