import { LRUCache } from "lru-cache";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { notFound } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import { type Built, type CompiledVersion, isSecret, type Rendering } from "../definition/version.ts";
import { secretMask } from "#server/platform/text/mask.ts";
import type { Definition } from "../definition/definition.ts";
import { chooseAmong } from "../definition/fallback.ts";
import { Budget, cpuLimitMs, tooSlowMessage } from "../links/budget.ts";
import type { RenderScope } from "../liquid/context.ts";
import { dataReader, reasonOf } from "../liquid/engine.ts";
import { isMissing } from "../liquid/filters.ts";
import { type Path, pathText } from "../liquid/uses.ts";
import { type CompiledMessage, compileMessage, usesOfChannel } from "../build/message.ts";
import { mendTextParts } from "../build/stored-text-parts.ts";

type Identity = Pick<CompiledVersion, "id" | "templateId" | "templateKey" | "number" | "categoryKey">;
export type CompiledContent = Omit<CompiledVersion, keyof Identity>;

/** One channel of a version. Each locale is parsed when someone first needs it. */
class CompiledChannel {
  readonly locales: string[];
  private readonly built: Built;
  private readonly channel: Channel;
  private readonly messages = new Map<string, CompiledMessage>();
  private required: Map<string, Path> | undefined;

  constructor(built: Built, channel: Channel) {
    this.built = built;
    this.channel = channel;
    this.locales = Object.keys(built.sources).filter((locale) => built.sources[locale]?.[channel]);
  }

  message(locale: string): CompiledMessage | undefined {
    const sources = this.built.sources[locale]?.[this.channel];
    if (sources && !this.messages.has(locale))
      this.messages.set(locale, compileMessage(this.channel, sources));
    return this.messages.get(locale);
  }

  /** In any locale: the caller's payload must not depend on who gets it. */
  requiredData(): Map<string, Path> {
    return (this.required ??= new Map(
      usesOfChannel(this.built.sources, this.channel)
        .filter(({ path, needed }) => path[0] === "data" && needed === "always")
        .map(({ path }) => [pathText(path), path]),
    ));
  }
}

const origins = new WeakMap<CompiledContent["render"], Built>();

/** What a version or some content was compiled from, so that another process can render the same. */
export function builtOf({ render }: Pick<CompiledContent, "render">): Built {
  return origins.get(render) as Built;
}

export function compileContent(built: Built): CompiledContent {
  const { lane, defaultLocale, expiresAfterSeconds, secretVariables, digest, escalation } = built;
  const compiled = Object.fromEntries(
    channels.map((channel) => [channel, new CompiledChannel(built, channel)]),
  ) as Record<Channel, CompiledChannel>;

  /** An empty note may be meant, but an empty code or reset link never is. */
  function lacks(value: unknown, path: Path): boolean {
    const isBlank = typeof value === "string" && value.trim() === "";
    return isBlank ? isSecret(secretVariables, String(path[1])) : isMissing(value);
  }

  function render<C extends Channel>(
    channel: C,
    locale: string,
    scope: RenderScope,
    budget: Budget,
  ): Rendering<C> {
    try {
      const whole = digest && !scope.digest ? { ...scope, digest: { count: 1, items: [scope.data] } } : scope;
      const content = compiled[channel].message(locale)?.render({ scope: whole, locale, channel, budget });
      return (
        content ? { content } : { error: `There is no ${channel} content in ${locale}.` }
      ) as Rendering<C>;
    } catch (error) {
      if (budget.ranOut) return { error: tooSlowMessage, tooSlow: true };
      // A mask changes which branches run and what filters are given, so this says nothing about the real message.
      const isMasked = (scope.digest?.items ?? [scope.data])
        .flatMap((data) => Object.entries(data))
        .some(([name, value]) => value === secretMask && isSecret(secretVariables, name));
      return isMasked && !scope.forgiving
        ? render(channel, locale, { ...scope, forgiving: true }, budget)
        : { error: reasonOf(error) };
    }
  }

  const content: CompiledContent = {
    lane,
    expiresAfterSeconds,
    secretVariables,
    digest,
    escalation,
    channels: channels.filter((channel) => compiled[channel].locales.length > 0),
    missingData(data, wanted) {
      const read = dataReader(data);
      const missing = new Set<string>();
      for (const channel of wanted) {
        for (const [name, path] of compiled[channel].requiredData()) {
          if (lacks(read(path), path)) missing.add(name);
        }
      }
      return [...missing];
    },
    chooseLocale: (channel, wanted, workspace) =>
      chooseAmong(compiled[channel].locales, [wanted, defaultLocale, workspace.defaultLocale]),
    usedValues: (channel, locale, person, workspace) =>
      compiled[channel].message(locale)?.pickPerson(person, workspace) ?? {},
    render: (channel, locale, scope) =>
      render(channel, locale, scope, new Budget(Math.min(scope.cpuLimitMs ?? cpuLimitMs, cpuLimitMs))),
  };
  origins.set(content.render, built);
  return content;
}

const cachedVersions = perContext(
  () => new LRUCache<number, CompiledVersion>({ max: 2000, maxSize: 30_000_000 }),
);

export async function loadVersion(ctx: Ctx, db: Queryable, id: number): Promise<CompiledVersion> {
  const cached = cachedVersions(ctx).get(id);
  if (cached) return cached;
  const [row] = await db.query<Identity & { built: Built; definition: Definition | null; size: number }>(sql`
    select v.id, v.template_id, t.key as template_key, coalesce(v.number, 0) as number, v.category_key,
      v.built, length(v.built::text) as size,
      case when v.built ->> 'skipsHidden' is null then v.definition end as definition
    from belfry.template_versions v join belfry.templates t on t.id = v.template_id
    where v.id = ${id}`);
  if (!row) throw notFound("template version", id);
  const { built, definition, size, ...identity } = row;
  if (definition) await mendTextParts(built, definition);
  const version = { ...identity, ...compileContent(built) };
  cachedVersions(ctx).set(id, version, { size });
  return version;
}
