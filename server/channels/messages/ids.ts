/** A delivery's primary key. */
export interface DeliveryKey {
  notificationId: number;
  id: number;
}

/** The order in which every writer locks deliveries, so that no two wait for each other. */
export function compareKeys(a: DeliveryKey, b: DeliveryKey): number {
  return a.notificationId - b.notificationId || a.id - b.id;
}

const digits = "([0-9a-z]{1,11})";
const notificationPattern = new RegExp(`^ntf_${digits}$`);
const deliveryPattern = new RegExp(`^dlv_${digits}_${digits}$`);

function parseDigits(text: string | undefined): number | undefined {
  const value = Number.parseInt(text ?? "", 36);
  return Number.isSafeInteger(value) ? value : undefined;
}

export function formatNotificationId(id: number): string {
  return `ntf_${id.toString(36)}`;
}

export function parseNotificationId(text: string): number | undefined {
  return parseDigits(notificationPattern.exec(text)?.[1]);
}

/** A campaign's deliveries share it, and so large a number is slow to write. */
let lastPrefix = { notificationId: Number.NaN, text: "" };

/** The public id holds the whole key, so a webhook or a link finds its row in one partition. */
export function formatDeliveryId(key: DeliveryKey): string {
  const { notificationId } = key;
  if (notificationId !== lastPrefix.notificationId)
    lastPrefix = { notificationId, text: `dlv_${notificationId.toString(36)}_` };
  return lastPrefix.text + key.id.toString(36);
}

export function parseDeliveryId(text: string): DeliveryKey | undefined {
  const match = deliveryPattern.exec(text);
  const notificationId = parseDigits(match?.[1]);
  const id = parseDigits(match?.[2]);
  return notificationId === undefined || id === undefined ? undefined : { notificationId, id };
}

export function idsOf(keys: DeliveryKey[]): { notificationIds: number[]; deliveryIds: number[] } {
  return { notificationIds: keys.map((key) => key.notificationId), deliveryIds: keys.map((key) => key.id) };
}
