"use client";

import { type ReactNode, useCallback, useState } from "react";
import { cn } from "#app/_ui/cn.ts";
import { EmailFrame } from "#app/_ui/previews.tsx";
import type { Content } from "#server/channels/registry.ts";

export const deviceWidths = { desktop: 660, phone: 375 };

/**
 * A generous guess. A sandboxed frame can be neither measured nor scrolled from outside, so it is made tall
 * and its surroundings scroll: that way the reader keeps their place while the email changes.
 */
function heightOf({ html, text }: Content["email"], width: number): number {
  const lines = text
    .split("\n")
    .reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / (width / 10))), 0);
  const images = html.split("<img").length - 1;
  return Math.min(20_000, 160 + lines * 24 + images * width * 0.6);
}

interface LiveEmailProps {
  email: Content["email"];
  device?: keyof typeof deviceWidths;
  dark?: boolean;
  className?: string;
}

/** An email at a device's true width, scaled down to fit. The old one stays until the new one has loaded. */
export function LiveEmail({ email, device = "desktop", dark, className }: LiveEmailProps): ReactNode {
  const [room, setRoom] = useState<{ width: number; height: number }>();
  const [loaded, setLoaded] = useState(email.html);
  const watch = useCallback((element: HTMLDivElement) => {
    const observer = new ResizeObserver(() =>
      setRoom({ width: element.clientWidth, height: element.clientHeight }),
    );
    observer.observe(element);
    return () => observer.disconnect();
  }, []);

  const width = deviceWidths[device];
  const scale = Math.min(1, (room?.width || width) / width);
  const height = Math.max(heightOf(email, width), (room?.height ?? 0) / scale);
  return (
    <div
      ref={watch}
      role="group"
      aria-label="Email"
      // oxlint-disable-next-line jsx-a11y/no-noninteractive-tabindex -- A keyboard must be able to scroll it.
      tabIndex={0}
      className={cn("overflow-x-hidden overflow-y-scroll bg-hover -outline-offset-2", className)}
    >
      <div
        className="relative mx-auto overflow-clip"
        style={{ width: width * scale, height: height * scale }}
      >
        {[...new Set([loaded, email.html])].map((html) => (
          <div
            key={html}
            onLoad={() => html === email.html && setLoaded(html)}
            className={cn("absolute top-0 left-0 origin-top-left", html !== loaded && "invisible")}
            style={{ width, height, scale: String(scale) }}
          >
            <EmailFrame html={html} className={cn("h-full rounded-none border-0", dark && "scheme-dark")} />
          </div>
        ))}
      </div>
    </div>
  );
}
