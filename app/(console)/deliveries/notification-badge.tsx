import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import type { Tone } from "#app/_ui/tones.ts";

type Notification = Outputs["support"]["search"]["notifications"][number];

export function notificationHref(id: string): string {
  return `/notifications/${id}`;
}

/** Leads on to the notification's delivery, as soon as it has exactly one. */
export function outcomeHref(id: string): string {
  return `${notificationHref(id)}?follow`;
}

export function lookOf({
  state,
  sendAt,
  digestId,
  digestClosesAt,
}: Notification): [label: string, tone: Tone] {
  if (state === "failed") return ["Not understood", "bad"];
  if (state === "cancelled") return ["Cancelled", "neutral"];
  if (digestId ?? digestClosesAt) return ["In a digest", "info"];
  if (state === "dispatched") return ["Dispatched", "info"];
  return [sendAt ? "Scheduled" : "Waiting", "neutral"];
}

export function NotificationBadge({ notification }: { notification: Notification }): ReactNode {
  const [label, tone] = lookOf(notification);
  return (
    <Badge dot tone={tone}>
      {label}
    </Badge>
  );
}
