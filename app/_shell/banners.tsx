"use client";

import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CirclePause, EyeOff, FlaskConical, type LucideIcon } from "lucide-react";
import Link from "next/link";
import { usePathname } from "next/navigation";
import { type ReactNode, useLayoutEffect, useRef } from "react";
import type { Alert } from "#server/insight/alerts/alerts.ts";
import { type Channel, channelWords } from "#server/channels/registry.ts";
import { type Outputs, trpc } from "../_ui/api.ts";
import { cn } from "../_ui/cn.ts";
import { humanize } from "../_ui/format.ts";
import { type Tone, toneTint } from "../_ui/tones.ts";
import { useMasked } from "../_ui/viewer.ts";
import { alertRemedies, useOpenAlerts } from "./alerts.ts";

type Pauses = Outputs["operations"]["pauses"];

const inWords = new Intl.ListFormat("en-GB");
const polling = { refetchInterval: 15_000 };

interface BannerProps {
  tone: Tone;
  icon: LucideIcon;
  href: string;
  label: string;
  children: ReactNode;
}

function Banner({ tone, icon: Icon, href, label, children }: BannerProps): ReactNode {
  return (
    <div
      className={cn(
        "flex gap-2 px-4 shadow-[inset_0_-1px] shadow-current/15 py-1.5 text-xs sm:px-8",
        toneTint[tone],
      )}
    >
      <Icon className="mt-px size-3.5" />
      <p className="min-w-0 wrap-anywhere text-ink">
        {children}{" "}
        <Link href={href} prefetch={false} className="link font-medium whitespace-nowrap">
          {label}
        </Link>
      </p>
    </div>
  );
}

function SandboxBanner({ atFirst }: { atFirst: Channel[] }): ReactNode {
  const { data: channels = atFirst } = useQuery(
    trpc.providers.sandboxChannels.queryOptions(undefined, polling),
  );
  if (channels.length === 0) return null;
  return (
    <Banner tone="accent" icon={FlaskConical} href="/providers" label="Connect a provider">
      <b className="font-medium">Sandbox.</b>{" "}
      {humanize(inWords.format(channels.map((channel) => channelWords[channel])))} messages are kept here for
      you to look at, and reach nobody.
    </Banner>
  );
}

const mostListed = 5;

function StagingBanner({ allowTo }: { allowTo: string[] | null }): ReactNode {
  if (!allowTo) return null;
  const more = allowTo.length > mostListed ? [`${allowTo.length - mostListed} more`] : [];
  return (
    <Banner tone="accent" icon={FlaskConical} href="/sandbox" label="Open the sandbox">
      <b className="font-medium">Staging.</b> Messages really go only to{" "}
      {inWords.format([...allowTo.slice(0, mostListed), ...more])}. The rest are kept here. Only{" "}
      <code>belfry allow-everyone</code> lifts this limit.
    </Banner>
  );
}

function ViewerBanner(): ReactNode {
  if (!useMasked()) return null;
  return (
    <Banner tone="accent" icon={EyeOff} href="/manual/team#what-a-viewer-sees" label="What a viewer sees">
      <b className="font-medium">Viewer.</b> Names and addresses are masked, and people’s data and messages
      are hidden.
    </Banner>
  );
}

function PauseBanner({ pathname, atFirst }: { pathname: string; atFirst: Pauses }): ReactNode {
  const { data: paused = atFirst } = useQuery(trpc.operations.pauses.queryOptions(undefined, polling));
  const parts = [...paused.lanes.map((lane) => `the ${lane} lane`), ...paused.providers];
  if (pathname === "/operations" || (!paused.all && parts.length === 0)) return null;
  return (
    <Banner tone="warn" icon={CirclePause} href="/operations" label="Open operations">
      {paused.all ? "All sending is paused." : `Sending is paused for ${inWords.format(parts)}.`}
    </Banner>
  );
}

function AlertBanner({ pathname, atFirst }: { pathname: string; atFirst: Alert[] }): ReactNode {
  const alerts = useOpenAlerts() ?? atFirst;
  const [first] = alerts;
  // The page that deals with the only alert has no need of a way to itself.
  if (!first || (alerts.length === 1 && pathname.startsWith(alertRemedies[first.kind].href))) return null;
  const link =
    alerts.length === 1
      ? alertRemedies[first.kind]
      : { href: "/operations", label: `See all ${alerts.length} alerts` };
  return (
    <Banner tone="bad" icon={CircleAlert} {...link}>
      {first.message}
    </Banner>
  );
}

/**
 * Keeps the height that the banners had when the page was opened, so that the page below holds still. A banner
 * that ends leaves its room empty, and a new one takes the page's top margin.
 */
function SteadyRoom({ pathname, children }: { pathname: string; children: ReactNode }): ReactNode {
  const room = useRef<HTMLDivElement>(null);
  const banners = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const fit = (): void =>
      room.current?.style.setProperty("min-height", `${banners.current?.offsetHeight}px`);
    fit();
    addEventListener("resize", fit);
    return () => removeEventListener("resize", fit);
  }, [pathname]);
  return (
    <div ref={room} role="region" aria-label="Notices" className="flow-root">
      <div ref={banners} className="relative -mb-5 sm:-mb-7">
        {children}
      </div>
    </div>
  );
}

/** These come with the page, since a banner that came later would push it down under the pointer. */
interface BannersProps {
  pauses: Pauses;
  alerts: Alert[];
  sandboxChannels: Channel[];
  allowTo: string[] | null;
}

/** What everyone should know, on every page. The overview and the operations page list alerts in full instead. */
export function Banners({ pauses, alerts, sandboxChannels, allowTo }: BannersProps): ReactNode {
  const pathname = usePathname();
  return (
    <SteadyRoom pathname={pathname}>
      <PauseBanner pathname={pathname} atFirst={pauses} />
      {pathname !== "/operations" && pathname !== "/" && <AlertBanner pathname={pathname} atFirst={alerts} />}
      <SandboxBanner atFirst={sandboxChannels} />
      <StagingBanner allowTo={allowTo} />
      <ViewerBanner />
    </SteadyRoom>
  );
}
