import { channelWords } from "#server/channels/registry.ts";
import type { Definition, Problem } from "../definition/definition.ts";
import { channelsOf, fieldsOf } from "../definition/fields.ts";
import { tagsIn } from "../liquid/placeholders.ts";
import { pathOfKey } from "../definition/timing.ts";

export const errorAt = (field: string, message: string): Problem => ({ severity: "error", field, message });

export const criticalDigestMessage =
  "Critical messages never wait, so they cannot be gathered. Turn the digest off, or choose another lane.";

function checkDigest(definition: Definition): Problem[] {
  const { digest } = definition;
  if (!digest) return [];
  if (digest.key?.trim() && !pathOfKey(digest.key))
    return [errorAt("digest.key", "Name one value in data, such as projectId or project.id.")];
  const fields = fieldsOf(definition);
  const aware = fields.filter(({ source }) => tagsIn(source).some((tag) => /\bdigest\b/.test(tag)));
  const messageOf = ({ locale, channel }: (typeof fields)[number]): string => `${locale} ${channel}`;
  const mindful = new Set(aware.map(messageOf));
  const unaware = fields.find((field) => !mindful.has(messageOf(field)));
  if (!unaware) return [];
  const message = `The ${channelWords[unaware.channel]} content in ${unaware.locale} uses neither digest.items nor digest.count, so it tells only of the last send.`;
  return [{ severity: "warning", field: "digest", message }];
}

function checkEscalation(definition: Definition): Problem[] {
  const { escalation = [] } = definition;
  const written = channelsOf(definition);
  return escalation.flatMap(({ channel }, index) => {
    const field = `escalation.${index}.channel`;
    if (!written.includes(channel))
      return errorAt(field, `There is no ${channelWords[channel]} content. Write it, or remove this step.`);
    return escalation.findIndex((step) => step.channel === channel) < index
      ? errorAt(field, "Name each channel once.")
      : [];
  });
}

/** The mistakes in a definition's digest and escalation. */
export function checkFlows(definition: Definition): Problem[] {
  return [...checkEscalation(definition), ...checkDigest(definition)];
}
