import { runCampaigns } from "../campaign.ts";
import { greetingFor, lastLine, subjectFor } from "../message.ts";
import type { Row } from "../row.ts";
import type { MiddleCheck } from "../sink/sink.ts";
import { addGroup, startSending } from "../workspace.ts";

interface Body {
  label: string;
  /** The HTML between the greeting and the last line, by locale. */
  html: Record<string, string>;
  /** Ends the subject. */
  topic?: string;
  /** Whether the HTML is right for the reader with this index. */
  isRight(html: string, index: number): boolean;
}

const name = "{{ recipient.name }}";
const english = "Everything ships within two working days, and returns are free for a month. ";
const scripts = "春の新作が入荷しました。Весенняя коллекция уже здесь. وصلت تشكيلة الربيع. 🌸 ";
const springs = { en: "Spring", fr: "Printemps", de: "Frühling", es: "Primavera", ja: "春", ar: "الربيع" };

function paragraphs(sentence: string, kilobytes: number): string {
  const paragraph = `<p>${sentence.repeat(3)}</p>\n`;
  return paragraph.repeat(Math.round((kilobytes * 1024) / Buffer.byteLength(paragraph)));
}

function prose(label: string, sentence: string, kilobytes: number): Body {
  const en = paragraphs(sentence, kilobytes);
  return { label, html: { en }, isRight: (html) => html.replaceAll("\r", "").includes(en) };
}

const links = Array.from({ length: 20 }, (_, index) => `<a href="https://shop.example/${index}">Offer</a>`);

/** By the key of the template and of its group. */
const bodies: Record<string, Body> = {
  small: prose("1 KB of HTML", english, 1),
  large: prose("100 KB of HTML", english, 100),
  scripts: { ...prose("6 KB in Japanese, Russian and Arabic", scripts, 6), topic: "春のお知らせ" },
  loop: {
    label: "a loop over twenty prices",
    html: { en: `{% for n in (1..20) %}<p>{{ n | money: "EUR" }} for ${name}</p>\n{% endfor %}` },
    isRight: (html, index) => html.split(`.00 for loop${index}<`).length === 21 && html.includes("€20.00"),
  },
  links: {
    label: "twenty tracked links",
    html: { en: links.join("\n") },
    isRight: (html) => new Set(html.match(/\/t\/c\/[^"]+/g)).size === 20,
  },
  locales: {
    label: "6 KB in six locales",
    html: Object.fromEntries(
      Object.entries(springs).map(([locale, word]) => [locale, `<h1>${word}</h1>${paragraphs(english, 6)}`]),
    ),
    isRight: (html, index) => html.includes(`<h1>${Object.values(springs)[index % 6]}</h1>`),
  },
};

/** SMTP campaigns with other content than the usual 6 KB. Belfry derives the text part, which is about as long. */
export const run: Row = async function* (bench) {
  const sending = await startSending(bench, "smtp");
  const { belfry } = sending;
  for (const [group, body] of Object.entries(bodies)) {
    const size = (bench.quick ? 3000 : 15_000) / (group === "large" ? 3 : 1);
    const subject = `${subjectFor(name)} ${body.topic ?? ""}`.trim();
    const content = Object.entries(body.html).map(([locale, middle]) => {
      const html = `<p>${greetingFor(name)}</p>${middle}<p>${lastLine}</p><a href="{{ links.unsubscribe }}">Leave</a>`;
      return [locale, { email: { subject, html } }] as const;
    });
    await belfry.api("PUT", `/templates/${group}`, {
      category: "marketing",
      content: Object.fromEntries(content),
    });
    await addGroup(belfry, group, size, (index) => ({ locale: content[index % content.length]?.[0] ?? "" }));

    const isRight: MiddleCheck = ({ html }, index) => body.isRight(html, index);
    const figure = await runCampaigns(sending, [{ group, size, type: "smtp", template: group, isRight }]);
    yield { label: `SMTP campaign with ${body.label}`, ...figure };
  }
};
