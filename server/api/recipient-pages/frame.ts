import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { directionOf } from "#emails/words.ts";
import type { RestContext } from "#server/workspace/requests/route.ts";
import type { Brand } from "#server/content/definition/definition.ts";
import { type Language, wordsByLanguage } from "#server/content/languages/language.ts";
import { styleSheet } from "./style.ts";

export type Markup = ReturnType<typeof html>;

/** A page that recipients see. It works without JavaScript, and asks for nothing but the logo. */
export interface Page {
  brand: Brand;
  language: Language;
  title: string;
  body: Markup;
  status?: ContentfulStatusCode;
  /** For more than one short card. */
  wide?: true;
  /** A constant. */
  script?: string;
  /** Where the links to other languages lead. The default is this address. */
  path?: string;
}

const demoMark = html`<p class="demo" lang="en" dir="ltr">Demo: a made-up shop. Nothing is really sent.</p>`;

function allowed(inline: string): string {
  return `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;
}

function languageLinks(current: Language, path: string): Markup[] {
  return Object.entries(wordsByLanguage).map(
    ([language, { languageName }]) =>
      html`<a
        href="${path}?lang=${language}"
        lang="${language}"
        ${language === current && raw('aria-current="true"')}
        >${languageName}</a
      >`,
  );
}

export function respond(c: RestContext, page: Page): Response | Promise<Response> {
  const { brand, language, title, body, script = "" } = page;
  const style = styleSheet(brand.accentColor);
  const identity = brand.logoUrl
    ? html`<img src="${brand.logoUrl}" alt="${brand.name ?? ""}" />`
    : brand.name;
  const document = html`<!doctype html>
    <html lang="${language}" dir="${directionOf(language)}">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>${[title, brand.name].filter(Boolean).join(" · ")}</title>
        <link rel="icon" href="data:," />
        ${raw(`<style>${style}</style>`)}
      </head>
      <body class="${page.wide ? "wide" : "narrow"}">
        ${c.var.ctx.config.demo && demoMark}
        <header><bdi>${identity}</bdi></header>
        <main>${body}</main>
        <footer>
          <nav aria-label="${wordsByLanguage[language].language}">
            ${languageLinks(language, page.path ?? "")}
          </nav>
          <bdi>${brand.postalAddress}</bdi>
        </footer>
        ${script && raw(`<script>${script}</script>`)}
      </body>
    </html>`;
  return c.html(document, page.status ?? 200, {
    "Content-Security-Policy": `default-src 'none'; img-src http: https: data:; style-src ${allowed(style)}; script-src ${allowed(script)}; form-action 'self'; base-uri 'none'`,
    // The address is the person's key: keep it from the logo's host, from caches and from search engines.
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "private, no-store",
    "X-Robots-Tag": "noindex, nofollow",
  });
}
