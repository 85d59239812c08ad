import type { ReactNode } from "react";
import { LogoMark } from "./logo.tsx";

interface EntryCardProps {
  title: string;
  description: ReactNode;
  children?: ReactNode;
}

/** The logo, ringing. */
function Chime(): ReactNode {
  return (
    <div className="relative -z-1 mx-auto size-14">
      <svg
        aria-hidden
        viewBox="-320 -320 640 640"
        className="absolute top-1/2 left-1/2 size-160 max-w-none -translate-1/2 fill-none stroke-accent"
      >
        {[56, 104, 164, 236, 318].map((radius, index) => (
          <circle key={radius} r={radius} opacity={0.26 - index * 0.05} />
        ))}
      </svg>
      <LogoMark className="relative size-full" />
    </div>
  );
}

export function EntryCard({ title, description, children }: EntryCardProps): ReactNode {
  return (
    <main className="isolate flex min-h-dvh items-center justify-center overflow-clip px-4 py-10">
      <div className="w-full max-w-96">
        <title>{title}</title>
        <Chime />
        <h1 className="mt-10 text-center text-2xl font-semibold tracking-tight">{title}</h1>
        <p className="mt-2 text-center text-balance text-muted">{description}</p>
        {children && <div className="mt-7 rounded-2xl border bg-surface p-6 shadow-card">{children}</div>}
      </div>
    </main>
  );
}
