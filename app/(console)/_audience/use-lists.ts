import { useQuery } from "@tanstack/react-query";
import { type Outputs, trpc } from "#app/_ui/api.ts";

export type List = Outputs["recipients"]["lists"]["get"];

/** For choosing among. It is empty while it loads. */
export function useLists(): List[] {
  return useQuery(trpc.recipients.lists.list.queryOptions({ limit: 1000 })).data?.data ?? [];
}
