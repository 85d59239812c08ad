import { createContext, use } from "react";
import type { Permission } from "#server/workspace/access/permissions.ts";
import type { Outputs } from "./api.ts";

export type Viewer = Outputs["team"]["viewer"];

export const ViewerContext = createContext<Viewer | undefined>(undefined);

/** The signed-in person, with the installation's public address and environment. */
export function useViewer(): Viewer {
  return use(ViewerContext) as Viewer;
}

/** Whether to offer an action. The server checks again. */
export function useCan(permission: Permission): boolean {
  return useViewer().permissions.includes(permission);
}

/** Whether the server masks people, and withholds their data and messages, from the signed-in person. */
export function useMasked(): boolean {
  return useViewer().role === "viewer";
}
