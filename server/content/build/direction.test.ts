import { expect, it } from "vitest";
import { lookSchema } from "#emails/schema.ts";
import { buildEmail } from "./email.ts";

const build = (locale: string, subject: string, html: string): ReturnType<typeof buildEmail> =>
  buildEmail(
    { subject, html },
    { brand: lookSchema.parse({}), locale, isMarketing: false, step: (work) => work() },
  );

it.each([
  ["ar", "<p>مرحبا!</p>", '<div dir="rtl"><p>مرحبا!</p></div>'],
  [
    "he",
    "<html><body><p>שלום</p></body></html>",
    '<html><body><div dir="rtl"><p>שלום</p></div></body></html>',
  ],
  ["ar", '<html dir="ltr"><body>مرحبا</body></html>', '<html dir="ltr"><body>مرحبا</body></html>'],
  ["ar", "<p>Not yet translated.</p>", "<p>Not yet translated.</p>"],
  ["en", "<p>They said مرحبا.</p>", "<p>They said مرحبا.</p>"],
])("gives HTML in %s its direction, unless it has one: %s", async (locale, html, built) => {
  expect((await build(locale, "Hi", html)).html).toBe(built);
});

it.each([
  ["ar", "{{ recipient.name }}، وصل طلبك!", "\u200F"],
  ["ar", "Acme: وصل طلبك!", "\u200F"],
  ["ar", "🎉 وصل طلبك يا {{ recipient.name }}", ""],
  ["ar", "Not yet translated", ""],
  ["en", "They said مرحبا", ""],
])(
  "marks a subject in %s only if its first letter would turn it round: %s",
  async (locale, subject, mark) => {
    expect((await build(locale, subject, "<p>Hi</p>")).subject).toBe(mark + subject);
  },
);
