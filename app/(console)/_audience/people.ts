import type { Outputs } from "#app/_ui/api.ts";

export type Profile = Outputs["recipients"]["get"];

export function displayName({
  name,
  email,
  phone,
  id,
}: Pick<Profile, "name" | "email" | "phone" | "id">): string {
  return name ?? email ?? phone ?? id;
}

export function profileHref(id: string): string {
  return `/recipients/${encodeURIComponent(id)}`;
}

export const whatDeletingDoes =
  "Their details, messages and history are erased for good, and nothing more is sent. Totals stay, and a hash of each address keeps their opt-outs and suppressions.";
