import type { ProviderType } from "#e2e/emulators/all.ts";

// The benchmark's people come in groups. The seventh of the group "reader" is reader7@example.com, named reader7.

export function addressOf(group: string, index: number): string {
  return `${group}${index}@example.com`;
}

export function phoneOf(index: number): string {
  return `+447400${String(index).padStart(6, "0")}`;
}

export function channelOf(type: ProviderType): "email" | "sms" | "push" {
  if (type === "twilio" || type === "http") return "sms";
  return type === "fcm" || type === "apns" || type === "webpush" ? "push" : "email";
}

export function subjectFor(name: string): string {
  return `Spring news for ${name}.`;
}

export function greetingFor(name: string): string {
  return `Hello ${name},`;
}

export const lastLine = "That is all for this month.";

/** A text message, or a push's body. */
export function shortNews(name: string): string {
  return `${subjectFor(name)} ${lastLine}`;
}

const paragraph =
  "The spring range has arrived, with lighter coats, waxed boots and a rucksack that folds into its own pocket. " +
  "Everything ships within two working days, and returns are free for a month.";
const sections = ["coats", "boots", "bags", "tents", "maps", "stoves"];
const cell =
  'style="padding:16px 32px;font-family:Helvetica,Arial,sans-serif;font-size:16px;line-height:24px;color:#1f2933"';
const button =
  'style="display:inline-block;padding:10px 20px;border-radius:6px;background:#2457c5;color:#ffffff;text-decoration:none"';

/** About 6 KB of HTML and text. A template passes Liquid for the values. */
export function newsletter(
  name: string,
  unsubscribe: string,
): { subject: string; html: string; text: string } {
  const rows = sections.map(
    (section) => `<tr><td ${cell}>
<h2 style="margin:0 0 8px;font-size:20px;line-height:28px;font-weight:600">New ${section}</h2>
<p style="margin:0 0 16px">${paragraph}</p>
<a href="https://shop.example/${section}" ${button}>See the ${section}</a>
</td></tr>`,
  );
  return {
    subject: subjectFor(name),
    html: `<!doctype html>
<html lang="en"><body style="margin:0;background:#f4f5f7">
<table role="presentation" width="600" align="center" style="background:#ffffff">
<tr><td ${cell}>${greetingFor(name)}</td></tr>
${rows.join("\n")}
<tr><td ${cell}>${lastLine} <a href="${unsubscribe}">Unsubscribe</a></td></tr>
</table></body></html>`,
    text: [
      greetingFor(name),
      ...sections.map((section) => `New ${section}\n${paragraph}`),
      lastLine,
      unsubscribe,
    ].join("\n\n"),
  };
}

/** Whether an email holds all that `newsletter` puts between the greeting and the last line. */
export function hasEverySection({ html, text }: { html: string; text: string }): boolean {
  return [html, text].every(
    (part) =>
      sections.every((section) => part.includes(`New ${section}`)) &&
      part.split(paragraph).length === sections.length + 1,
  );
}
