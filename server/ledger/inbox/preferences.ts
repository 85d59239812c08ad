import type { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { nobody } from "#server/workspace/access/permissions.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import type { Channel } from "#server/channels/registry.ts";
import { changePreferences, preferencesPatchSchema } from "#server/audience/consent/change.ts";
import { isChosen } from "#server/audience/consent/consent.ts";
import { offeredChannels, readPreferences } from "#server/audience/consent/preferences.ts";
import { readCategories } from "#server/content/surroundings/categories.ts";
import type { Grant } from "./tokens.ts";

type Switches = Partial<Record<Channel, boolean>>;

/** The switches that a person sees, each as it stands whether or not they have touched it. */
interface Choices {
  channels: Switches;
  allMarketing: boolean;
  categories: { key: string; name: string; kind: CategoryKind; channels: Switches }[];
}

export const choicesPatchSchema = preferencesPatchSchema.pick({
  channels: true,
  categories: true,
  allMarketing: true,
});

export async function readChoices({ db }: Ctx, { recipientId }: Grant): Promise<Choices> {
  const [preferences, categories] = await Promise.all([readPreferences(db, recipientId), readCategories(db)]);
  const offered = new Set<Channel>(["inApp", ...(await offeredChannels(db, recipientId, preferences))]);
  const switches = (isOn: (channel: Channel) => boolean): Switches =>
    Object.fromEntries([...offered].map((channel) => [channel, isOn(channel)]));
  return {
    channels: switches((channel) => preferences.channels[channel] ?? true),
    allMarketing: preferences.allMarketing,
    categories: categories.map((category) => ({
      key: category.key,
      name: category.name,
      kind: category.kind,
      channels: switches(
        (channel) => category.kind === "required" || isChosen(preferences, category, channel),
      ),
    })),
  };
}

/** What is changed in the console's playground is recorded as that member's doing, and not as the person's. */
export async function changeChoices(
  ctx: Ctx,
  grant: Grant,
  patch: z.output<typeof choicesPatchSchema>,
): Promise<Choices> {
  const { recipientId, triedBy } = grant;
  const actor = triedBy ? { ...nobody, via: "console" as const, name: triedBy } : nobody;
  await ctx.db.transaction((tx) =>
    changePreferences({ ...ctx, actor }, tx, recipientId, patch, triedBy ? "console" : "inbox"),
  );
  return readChoices(ctx, grant);
}
