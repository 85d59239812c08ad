import type { ReactNode } from "react";
import type { UseFormRegisterReturn } from "react-hook-form";
import { humanize } from "#app/_ui/format.ts";
import { Radio } from "#app/_ui/inputs.tsx";
import { type Role, roles } from "#server/workspace/access/permissions.ts";

const hints: Record<Role, string> = {
  owner: "Everything, including the team.",
  developer: "Providers, keys, settings, the audit log and all else, except managing the team.",
  marketer:
    "Campaigns, the brand, and every template but security ones. Also reads all messages, and exports, changes and deletes recipients and their consent.",
  support:
    "Reads all messages and sends them again. Also exports, changes and deletes recipients and their consent.",
  viewer: "Sees figures and masked addresses. Reads no messages, and changes nothing.",
};

export function RoleChoice({ field }: { field: UseFormRegisterReturn }): ReactNode {
  return (
    <fieldset className="flex flex-col gap-2.5">
      <legend className="mb-2 font-medium">Role</legend>
      {roles.map((role) => (
        <Radio key={role} value={role} label={humanize(role)} hint={hints[role]} {...field} />
      ))}
    </fieldset>
  );
}
