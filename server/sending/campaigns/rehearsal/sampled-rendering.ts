import type { Rendering } from "#server/content/definition/version.ts";
import { renderApart, type RenderJob, renderQuickly } from "#server/content/rendering/worker-rendering.ts";

/**
 * Rendering a slow message for everyone would take as long as the campaign does, in a process that has receipts to
 * send. So one slow message of each version, channel and locale is the sample for the others.
 */
export interface SampledRendering {
  render: (job: RenderJob) => Rendering;
  /** Renders those that were missing, and says whether there were any: the last results must then be made again. */
  fill(): Promise<boolean>;
}

/** After this many slow messages in a row, the next are not even tried. */
const mostInARow = 20;

export function createSampledRendering(): SampledRendering {
  const kinds = new Map<string, { job: RenderJob; inARow: number; rendering?: Rendering }>();
  const keyOf = ({ version, channel, locale }: RenderJob): string => `${version.id} ${channel} ${locale}`;
  return {
    render(job) {
      const known = kinds.size > 0 ? kinds.get(keyOf(job)) : undefined;
      const own = known && known.inARow >= mostInARow ? undefined : renderQuickly(job);
      if (own && !("tooSlow" in own)) {
        if (known) known.inARow = 0;
        return own;
      }
      const kind = known ?? { job, inARow: 0 };
      kind.inARow += 1;
      kinds.set(keyOf(job), kind);
      return kind.rendering ?? { error: "It has not been rendered yet." };
    },
    async fill() {
      const missing = [...kinds.values()].filter((kind) => !kind.rendering);
      for (const kind of missing) Object.assign(kind, { inARow: 0, rendering: await renderApart(kind.job) });
      return missing.length > 0;
    },
  };
}
