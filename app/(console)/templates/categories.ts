import { useQuery } from "@tanstack/react-query";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import type { Option } from "#app/_ui/inputs.tsx";
import type { CategoryKind } from "#server/channels/messages/category.ts";

export type Category = Outputs["templates"]["categories"]["data"][number];

export const kindHints: Record<CategoryKind, string> = {
  marketing: "People can unsubscribe, and every email carries a link to do so.",
  ordinary: "People can turn it off, but leaving marketing does not stop it.",
  required: "Nobody can opt out. Only developers change its templates.",
};

export function useCategories(): Category[] {
  return useQuery(trpc.templates.categories.queryOptions({ limit: 1000 })).data?.data ?? [];
}

export function categoryOptions(categories: Category[]): Option[] {
  return categories.map(({ key, name }) => ({ value: key, label: name }));
}
