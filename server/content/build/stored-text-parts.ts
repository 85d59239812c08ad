import type { Built } from "../definition/version.ts";
import type { Definition, EmailDefinition } from "../definition/definition.ts";
import { Budget } from "../links/budget.ts";
import { parseLiquid } from "../liquid/engine.ts";

/** Whether its text part is made from a body that holds HTML of the author's own. */
export function mayHideText(email: EmailDefinition | undefined): boolean {
  if (!email || email.text?.trim()) return false;
  return /<[a-z]/i.test(email.html ?? email.markdown ?? JSON.stringify(email.blocks));
}

/** A version that was stored with hidden text in its text parts loses it here, without being published again. */
export async function mendTextParts(built: Built, definition: Definition): Promise<void> {
  for (const [locale, { email }] of Object.entries(built.sources)) {
    if (!email || !mayHideText(definition.content[locale]?.email)) continue;
    const { remadeTextPart } = await import("./text-part.ts");
    try {
      const text = new Budget().interruptible(() => remadeTextPart(email, locale));
      parseLiquid(text);
      email.text = text;
    } catch {
      // The stored text part was good enough to publish, so it stays.
    }
  }
}
