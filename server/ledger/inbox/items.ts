import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import type { Notice } from "#server/channels/messages/channel.ts";

/** Whose inbox is being read. */
export interface Reader {
  recipientId: number;
  /** Secrets are for the person and the application that shows their inbox, never for someone in the console. */
  seesSecrets: boolean;
}

export interface ItemRow {
  deliveryId: string;
  position: number;
  revision: number;
  content: Notice | null;
  sealedContent: Buffer | null;
  expiresAt: Date | null;
  createdAt: Date;
  readAt: Date | null;
  archivedAt: Date | null;
}

export const itemSchema = z.object({
  id: z.string().describe("Its delivery's id."),
  title: z.string(),
  body: z.string(),
  url: z.string().nullable().describe("Its action link: http, https, mailto, tel, or a path."),
  createdAt: timestampSchema,
  readAt: timestampSchema.nullable(),
  archivedAt: timestampSchema.nullable(),
  position: z.int().describe("Higher for an item that arrived later in this inbox."),
  revision: z.int().describe("The inbox's revision when this item last changed."),
});
export type Item = z.output<typeof itemSchema>;

export const headSchema = z.object({
  unreadCount: z.int().describe("Archived items are not counted."),
  revision: z.int().describe("Grows with every change of this inbox."),
});
export type Head = z.output<typeof headSchema>;

const safeSchemes = new Set(["http:", "https:", "mailto:", "tel:"]);
const anyPage = "https://page.invalid/";

/** It is parsed as a browser would, so no spelling of `javascript:` passes. */
export function safeLink(url: string | undefined): string | null {
  const link = url?.trim();
  return link && URL.canParse(link, anyPage) && safeSchemes.has(new URL(link, anyPage).protocol)
    ? link
    : null;
}

const masked = { title: "Hidden", body: "This message holds secret values." };

function contentOf(ctx: Ctx, reader: Reader, { content, sealedContent }: ItemRow): Notice {
  if (sealedContent && reader.seesSecrets) return ctx.secrets.open(sealedContent) as Notice;
  return content ?? masked;
}

export function presentItem(ctx: Ctx, reader: Reader, row: ItemRow): Item {
  const { title, body, url } = contentOf(ctx, reader, row);
  return {
    id: row.deliveryId,
    title,
    body,
    url: safeLink(url),
    createdAt: row.createdAt.toISOString(),
    readAt: row.readAt?.toISOString() ?? null,
    archivedAt: row.archivedAt?.toISOString() ?? null,
    position: row.position,
    revision: row.revision,
  };
}
