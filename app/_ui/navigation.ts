import {
  Activity,
  Ban,
  ChartColumn,
  Bell,
  BookOpen,
  FileUp,
  FlaskConical,
  Funnel,
  KeyRound,
  LayoutDashboard,
  LayoutTemplate,
  List,
  type LucideIcon,
  MailX,
  Megaphone,
  Plug,
  ScrollText,
  Search,
  Send,
  Settings,
  ShieldUser,
  ShieldX,
  Users,
  Webhook,
} from "lucide-react";
import type { Permission } from "#server/workspace/access/permissions.ts";
import { useMasked, useViewer } from "./viewer.ts";

export interface Destination {
  href: string;
  label: string;
  icon: LucideIcon;
  needs?: Permission;
  /** It cannot be masked, so a viewer is not offered it. */
  showsPeople?: true;
}

interface Section extends Destination {
  /** The page of the manual that covers it. */
  manual: string;
}

interface Group {
  heading?: string;
  /** Closed unless one of its pages is open, so that the sidebar fits a laptop's screen. */
  folds?: true;
  items: Section[];
}

const navigation: Group[] = [
  {
    items: [
      { href: "/", label: "Overview", icon: LayoutDashboard, manual: "console" },
      { href: "/analytics", label: "Analytics", icon: ChartColumn, manual: "analytics" },
      { href: "/look-up", label: "Look-up", icon: Search, manual: "support#look-up", showsPeople: true },
      { href: "/deliveries", label: "Deliveries", icon: Send, manual: "sending" },
      { href: "/dead-letters", label: "Dead letters", icon: MailX, manual: "operating#dead-letters" },
    ],
  },
  {
    heading: "Content",
    items: [
      { href: "/campaigns", label: "Campaigns", icon: Megaphone, manual: "campaigns" },
      { href: "/templates", label: "Templates", icon: LayoutTemplate, manual: "templates" },
    ],
  },
  {
    heading: "Audience",
    items: [
      { href: "/recipients", label: "Recipients", icon: Users, manual: "audience#imports" },
      { href: "/lists", label: "Lists", icon: List, manual: "audience#lists" },
      { href: "/segments", label: "Segments", icon: Funnel, manual: "segments" },
      { href: "/imports", label: "Imports", icon: FileUp, manual: "audience#imports", showsPeople: true },
      { href: "/suppressions", label: "Suppressions", icon: Ban, manual: "consent#suppressions" },
    ],
  },
  {
    heading: "Developers",
    folds: true,
    items: [
      { href: "/keys", label: "API keys", icon: KeyRound, manual: "api#keys" },
      { href: "/webhooks", label: "Webhooks", icon: Webhook, needs: "settings:write", manual: "webhooks" },
      {
        href: "/sandbox",
        label: "Sandbox",
        icon: FlaskConical,
        manual: "providers#the-sandbox",
        showsPeople: true,
      },
      { href: "/inbox", label: "In-app inbox", icon: Bell, manual: "inbox", showsPeople: true },
      {
        href: "/refused-calls",
        label: "Refused calls",
        icon: ShieldX,
        manual: "support#refused-calls",
        showsPeople: true,
      },
    ],
  },
  {
    heading: "System",
    items: [
      { href: "/providers", label: "Providers", icon: Plug, manual: "providers" },
      { href: "/operations", label: "Operations", icon: Activity, manual: "operating" },
      { href: "/team", label: "Team", icon: ShieldUser, manual: "team" },
      {
        href: "/audit",
        label: "Audit log",
        icon: ScrollText,
        needs: "audit:read",
        manual: "team#the-audit-log",
      },
      { href: "/settings", label: "Settings", icon: Settings, manual: "guarantees#settings" },
    ],
  },
];

export const manualContents: Destination = { href: "/manual", label: "Manual", icon: BookOpen };

export const sections = navigation.flatMap((group) => group.items);

/** The `href` of the section that a page belongs to. */
export function sectionOf(pathname: string): string {
  return `/${pathname.split("/")[1]}`;
}

/** The pages that the viewer's role can open. */
export function useNavigation(): Group[] {
  const { permissions } = useViewer();
  const masked = useMasked();
  return navigation.map(({ items, ...group }) => ({
    ...group,
    items: items.filter(
      ({ needs = "read", showsPeople }) => permissions.includes(needs) && !(masked && showsPeople),
    ),
  }));
}
