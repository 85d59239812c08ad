import type { ReactNode } from "react";
import { api, type Outputs } from "#app/_ui/api.ts";
import { Notice, Sentences } from "#app/_ui/notice.tsx";
import { partsOf } from "#server/audience/segments/parts.ts";

/** The names of the scheduled campaigns that a change to this template or segment would keep from starting. */
export async function campaignsHeldBy(
  changed: { template: string } | { segment: string },
): Promise<string[]> {
  function uses({ template, abTest, audience }: Outputs["campaigns"]["get"]): boolean {
    if ("template" in changed) return [template, ...(abTest?.against ?? [])].includes(changed.template);
    const parts = Object.values(partsOf(audience)).flat();
    return parts.some((part) => "segment" in part && part.segment === changed.segment);
  }
  const names: string[] = [];
  let cursor: string | undefined;
  do {
    const { data, nextCursor } = await api.campaigns.list.query({ state: "scheduled", cursor });
    names.push(...data.filter((each) => each.changesSinceReview && uses(each)).map(({ name }) => name));
    cursor = nextCursor ?? undefined;
  } while (cursor);
  return names;
}

/** For whoever is about to make such a change. */
export function HeldCampaigns({ names }: { names: string[] }): ReactNode {
  if (names.length === 0) return null;
  const [title, each] =
    names.length === 1
      ? ["A scheduled campaign uses this", "It"]
      : [`${names.length} scheduled campaigns use this`, "Each"];
  return (
    <Notice tone="warn" title={title}>
      <Sentences items={names} />
      <p className="mt-1">{each} will not start after this change, until someone has reviewed it again.</p>
    </Notice>
  );
}
