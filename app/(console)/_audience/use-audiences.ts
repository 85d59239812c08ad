import { useQuery } from "@tanstack/react-query";
import { trpc } from "#app/_ui/api.ts";
import type { Part } from "#server/audience/segments/parts.ts";

interface AudienceChoice {
  part: Part;
  /** Unique among lists and segments together. */
  id: string;
  name: string;
  href: string;
}

function choiceOf(part: Part, name?: string): AudienceChoice {
  const [folder, key] = "list" in part ? ["lists", part.list] : ["segments", part.segment];
  return { part, id: `${folder}/${key}`, name: name ?? key, href: `/${folder}/${key}` };
}

/** Every list and segment (undefined while they load), and a way to name any one, even if it is gone. */
export function useAudiences(): {
  choices: AudienceChoice[] | undefined;
  describe: (part: Part) => AudienceChoice;
} {
  const lists = useQuery(trpc.recipients.lists.list.queryOptions({ limit: 1000 })).data?.data;
  const segments = useQuery(trpc.segments.list.queryOptions({ limit: 1000 })).data?.data;
  const choices = lists &&
    segments && [
      ...lists.map(({ key, name }) => choiceOf({ list: key }, name)),
      ...segments.map(({ key, name }) => choiceOf({ segment: key }, name)),
    ];
  return {
    choices,
    describe: (part) => choices?.find(({ id }) => id === choiceOf(part).id) ?? choiceOf(part),
  };
}
