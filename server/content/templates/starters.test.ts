import { expect, it } from "vitest";
import { addPeople } from "#server/sending/campaigns/testing.ts";
import { testContext } from "#server/platform/runtime/testing.ts";
import { previewTemplate } from "#server/sending/previews/preview.ts";
import { checkTemplate, putTemplate } from "../publishing/publish.ts";
import { listStarters } from "./starters.ts";

it("publishes every starter, and renders it in six languages for someone with no name", async () => {
  const ctx = await testContext();
  const { data, note } = await listStarters(ctx, {});
  expect(note).toContain("model-made");
  expect(data.map(({ key }) => key)).toEqual([
    "otp",
    "password-reset",
    "order-shipped",
    "welcome",
    "newsletter",
  ]);

  for (const { key, definition } of data) {
    expect(await checkTemplate(ctx, { key, definition })).toEqual({ problems: [], risks: [] });
    await putTemplate(ctx, { key, ...definition });
    const texts = new Set<string | undefined>();
    for (const locale of ["en", "de", "fr", "es", "ja", "ar"]) {
      const { email, smsSize, ...preview } = await previewTemplate(ctx, {
        key,
        to: { email: "a@example.com", locale },
      });
      expect(preview.locale).toBe(locale);
      expect(email?.html).toMatch(
        new RegExp(`<html dir="${locale === "ar" ? "rtl" : "ltr"}" lang="${locale}"`),
      );
      expect(email?.html).toContain("prefers-color-scheme:dark");
      expect(email?.html).not.toMatch(/\{\{|\{%|\*\*|lq\d+z/);
      expect(email?.text).not.toMatch(/[<{*]|\n\n\n/);
      expect(email?.html.includes("/unsubscribe")).toBe(key === "newsletter");
      expect(smsSize?.segments ?? 1).toBe(1);
      texts.add(email?.text);
    }
    expect(texts.size).toBe(6);
  }
});

it("needs only the languages of the workspace and its people", async () => {
  const ctx = await testContext();
  expect((await listStarters(ctx, {})).data[0]?.neededLocales).toEqual(["en"]);
  await addPeople(ctx, "all", [{ locale: "de-AT" }, { locale: "nl" }, {}]);
  expect((await listStarters(ctx, {})).data[0]?.neededLocales).toEqual(["en", "de"]);
});
