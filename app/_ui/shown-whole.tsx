"use client";

import type { Query } from "@tanstack/react-query";
import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from "react";
import { queryClient } from "./api.ts";
import { cn } from "./cn.ts";
import { slowQueries } from "./slow-queries.ts";
import { Placeholder } from "./states.tsx";

/** After this, a part that does not answer must not keep the rest from the user. */
const longestWaitMs = 5000;

/** An answer is drawn a frame after it arrives, and what is drawn may ask for more. */
const quietFrames = 3;

function lacksFirstAnswer({ queryKey: [path], state, options }: Query): boolean {
  const isOff = "enabled" in options && options.enabled === false;
  return state.status === "pending" && !isOff && !slowQueries.includes([path].flat().join("."));
}

interface ShownWholeProps {
  /** Names what the children show. When it changes they wait again, and keep their state. */
  of?: string;
  children: ReactNode;
}

/**
 * Shows its children only once their first answers, and any code marked `data-awaited`, have arrived. Parts
 * that came one by one would each push the controls below them from under the pointer.
 */
export function ShownWhole({ of = "", children }: ShownWholeProps): ReactNode {
  const [shown, setShown] = useState<string>();
  const content = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    const isWaiting = (fetchStatus?: "fetching"): boolean =>
      queryClient.getQueryCache().findAll({ fetchStatus, predicate: lacksFirstAnswer }).length > 0 ||
      Boolean(content.current?.querySelector("[data-awaited]"));
    // The children's queries exist by now, but have not started.
    if (!isWaiting()) return setShown(of);

    const deadline = performance.now() + longestWaitMs;
    let quiet = 0;
    let frame = requestAnimationFrame(function look(): void {
      quiet = isWaiting("fetching") ? 0 : quiet + 1;
      if (quiet >= quietFrames || performance.now() > deadline) setShown(of);
      else frame = requestAnimationFrame(look);
    });
    return () => cancelAnimationFrame(frame);
  }, [of]);

  // A hidden field cannot take the focus, so `autoFocus` would not do.
  useEffect(() => {
    if (shown !== undefined) content.current?.querySelector<HTMLElement>("[data-autofocus]")?.focus();
  }, [shown]);

  return (
    <>
      {shown !== of && <Placeholder className="h-0 *:shrink-0" />}
      <div ref={content} className={cn("contents", shown !== of && "invisible noscript:visible")}>
        {children}
      </div>
    </>
  );
}
