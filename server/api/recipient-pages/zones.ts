/** `Intl` lists some zones under names that their cities have given up. */
const renamed: Record<string, string> = {
  "America/Godthab": "America/Nuuk",
  "Asia/Calcutta": "Asia/Kolkata",
  "Asia/Katmandu": "Asia/Kathmandu",
  "Asia/Rangoon": "Asia/Yangon",
  "Asia/Saigon": "Asia/Ho_Chi_Minh",
  "Europe/Kiev": "Europe/Kyiv",
};

/** Every zone, with `current` among them however it is named. */
export function zoneChoices(current: string): [value: string, label: string][] {
  const zones = Intl.supportedValuesOf("timeZone").map((zone) => renamed[zone] ?? zone);
  return [...new Set([...zones, "UTC", current])]
    .toSorted()
    .map((zone) => [zone, zone.replaceAll("_", " ").replaceAll("/", " / ")]);
}

/** Offers the device's zone to someone who has none. It is saved only if they save the form. */
export const offerDeviceZone = `
const zone = Intl.DateTimeFormat().resolvedOptions().timeZone, list = document.getElementById("timeZone");
const name = ${JSON.stringify(renamed)}[zone] ?? zone;
if ([...list.options].some((option) => option.value === name)) list.value = name;`;
