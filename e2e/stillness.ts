import type { Page } from "@playwright/test";
import { slowQueries } from "#app/_ui/slow-queries.ts";

interface Watch {
  /** How many answers have been asked for and not yet handed to the page. */
  owed: number;
  moved: Set<string>;
}

/**
 * Runs in the browser. It hands the page its answers one at a time, the slow ones only once it shows, and notes
 * each control that is seen in two places. Chromium's own layout-shift entries name only five, and none below the fold.
 */
function watchControls(slow: readonly string[]): void {
  // An email's frame may run no script.
  if (window !== top) return;
  const watch: Watch = { owed: 0, moved: new Set() };
  const ready: { isSlow: boolean; handOver: () => void }[] = [];
  const places = new WeakMap<Element, { x: number; y: number }>();
  let lastAnswer = "nothing";
  const realFetch = fetch;

  async function heldFetch(...request: Parameters<typeof fetch>): Promise<Response> {
    const name = /\/api\/trpc\/([\w.]+)/.exec(new Request(request[0]).url)?.[1];
    if (!name) return realFetch(...request);
    watch.owed += 1;
    try {
      const response = await realFetch(...request);
      await new Promise<void>((handOver) => ready.push({ isSlow: slow.includes(name), handOver }));
      lastAnswer = name;
      return response;
    } finally {
      watch.owed -= 1;
    }
  }

  const shows = (element: Element): boolean => element.checkVisibility({ visibilityProperty: true });

  function look(): void {
    for (const control of document.querySelectorAll(
      "#main :is(a, button, input, select, textarea, summary)",
    )) {
      const { left, top, width } = control.getBoundingClientRect();
      if (!shows(control) || width <= 1) {
        places.delete(control);
        continue;
      }
      const [x, y] = [left + scrollX, top + scrollY];
      const was = places.get(control) ?? { x, y };
      places.set(control, { x, y });
      if (Math.hypot(x - was.x, y - was.y) <= 4) continue;
      const name = control.ariaLabel ?? (control.textContent || control.tagName);
      watch.moved.add(
        `"${name.slice(0, 40)}" by ${Math.round(x - was.x)}, ${Math.round(y - was.y)} after ${lastAnswer}`,
      );
    }
    const isShown = [...document.querySelectorAll("h1")].some(shows);
    const next = ready.findIndex(({ isSlow }) => isShown || !isSlow);
    if (next >= 0) ready.splice(next, 1)[0]?.handOver();
    requestAnimationFrame(look);
  }

  Object.assign(window, { fetch: heldFetch, watch });
  requestAnimationFrame(look);
}

/** From the next `goto` on, answers come late and one by one, as they do on a slow connection. */
export async function watchForMoves(page: Page): Promise<void> {
  await page.addInitScript(watchControls, slowQueries);
}

/** Waits for the answers that are still owed, and gives the controls that moved since the last call. */
export function movedControls(page: Page): Promise<string[]> {
  return page.evaluate(async () => {
    const watch = Reflect.get(window, "watch") as Watch;
    for (let quiet = 0; quiet < 4; quiet = watch.owed > 0 ? 0 : quiet + 1)
      await new Promise(requestAnimationFrame);
    const moved = [...watch.moved];
    watch.moved.clear();
    return moved;
  });
}
