import { z } from "zod";
import { exportItems } from "#server/ledger/inbox/feed.ts";
import { itemSchema } from "#server/ledger/inbox/items.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { consentEntrySchema, readConsentHistory } from "#server/audience/consent/history.ts";
import { getPreferences, readPreferences } from "#server/audience/consent/preferences.ts";
import { listSuppressions } from "#server/audience/consent/suppression-list.ts";
import { exportMessages, messagesSchema } from "./export-messages.ts";
import { readOtherAddresses } from "../look-up/other-addresses.ts";
import { findPerson } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";
import { profileSchema, readProfile } from "#server/audience/recipients/recipients.ts";

/** What Belfry holds about one person, for when they ask. */
export const exportPerson = operation({
  permission: "read",
  input: z.strictObject({ id: recipientIdSchema }),
  output: profileSchema.extend({
    preferences: getPreferences.output,
    suppressions: listSuppressions.output.shape.data,
    consentHistory: z.array(consentEntrySchema),
    otherAddresses: z
      .array(z.string())
      .describe("Those they used to have, and those that sends were redirected to."),
    inbox: z.array(itemSchema),
    ...messagesSchema.shape,
  }),
  audit: { action: "recipient.exported", subject: ({ id }) => id, person: findPerson },
  async run(ctx, { id }) {
    const recipientId = await requireRecipientId(ctx.db, id);
    const profile = await readProfile(ctx.db, recipientId);
    const addresses = [profile.email, profile.phone].filter((address) => address !== null);
    const suppressions = await Promise.all(addresses.map((address) => listSuppressions(ctx, { address })));
    return {
      ...profile,
      preferences: await readPreferences(ctx.db, recipientId),
      suppressions: suppressions.flatMap(({ data }) => data),
      consentHistory: await readConsentHistory(ctx.db, recipientId),
      otherAddresses: await readOtherAddresses(ctx.db, recipientId),
      inbox: await exportItems(ctx, recipientId),
      ...(await exportMessages(ctx, recipientId)),
    };
  },
});
