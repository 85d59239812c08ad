import type { z } from "zod";
import { blockSchema } from "#emails/schema.ts";
import { campaignSchema } from "#server/sending/campaigns/manage/present.ts";
import { getDelivery } from "#server/insight/deliveries/detail.ts";
import { deliverySchema, reasonSchema } from "#server/ledger/deliveries/views.ts";
import { getImport } from "#server/audience/imports/imports.ts";
import { itemSchema } from "#server/ledger/inbox/items.ts";
import { listKeys } from "#server/workspace/keys/keys.ts";
import { batchItemSchema } from "#server/sending/notifications/batch.ts";
import { acceptedSchema, notificationInput } from "#server/sending/notifications/input.ts";
import { listNotifications } from "#server/insight/deliveries/notifications.ts";
import { errorSchema } from "#server/platform/text/schemas.ts";
import { deliveryStateSchema, stateCountsSchema } from "#server/ledger/deliveries/counts.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { getPreferences } from "#server/audience/consent/preferences.ts";
import { getProvider } from "#server/providers/setup/providers.ts";
import { getSandboxMessage } from "#server/providers/setup/sandbox.ts";
import { batchRecipientSchema, profileSchema } from "#server/audience/recipients/recipients.ts";
import { deviceSchema } from "#server/audience/recipients/devices.ts";
import { getList } from "#server/audience/recipients/lists.ts";
import { membershipSchema } from "#server/audience/recipients/memberships.ts";
import { recipientRefSchema } from "#server/audience/recipients/resolve.ts";
import { nodeSchema } from "#server/audience/segments/filter.ts";
import { getSegment } from "#server/audience/segments/segments.ts";
import { getSettings } from "#server/workspace/settings/settings.ts";
import { getCategory } from "#server/content/surroundings/categories.ts";
import { definitionSchema, problemSchema } from "#server/content/definition/definition.ts";
import { summarySchema, templateSchema } from "#server/content/templates/views.ts";
import { payloadSchema } from "#server/insight/webhooks/payload.ts";
import { recipientSchema } from "#server/audience/people/fields.ts";
import { audienceSchema } from "#server/audience/segments/parts.ts";

/** Parts of requests that are checked on their own, and that inputs only refer to. */
export const requestParts = { BatchNotification: batchItemSchema, BatchRecipient: batchRecipientSchema };

/** The schemas that have a name in the document, and so in generated clients. One that refers to itself needs one. */
export const namedSchemas: Record<string, z.ZodType> = {
  ...requestParts,
  Accepted: acceptedSchema,
  ApiKey: listKeys.output.shape.data.element,
  Audience: audienceSchema,
  Block: blockSchema,
  Campaign: campaignSchema,
  Category: getCategory.output,
  Channel: channelSchema,
  Definition: definitionSchema,
  Delivery: deliverySchema,
  DeliveryDetail: getDelivery.output,
  DeliveryState: deliveryStateSchema,
  Device: deviceSchema,
  Error: errorSchema,
  Filter: nodeSchema,
  Import: getImport.output,
  InboxItem: itemSchema,
  Lane: laneSchema,
  List: getList.output,
  Membership: membershipSchema,
  NewNotification: notificationInput,
  Notification: listNotifications.output.shape.data.element,
  Preferences: getPreferences.output,
  Problem: problemSchema,
  Profile: profileSchema,
  Provider: getProvider.output,
  Reason: reasonSchema,
  Recipient: recipientSchema,
  RecipientReference: recipientRefSchema,
  SandboxMessage: getSandboxMessage.output,
  Segment: getSegment.output,
  Settings: getSettings.output,
  StateCounts: stateCountsSchema,
  Template: templateSchema,
  TemplateSummary: summarySchema,
  WebhookEvent: payloadSchema,
};
