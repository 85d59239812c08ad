import { buildHeaderValue, detectMimeType, encodeWord, foldLines } from "nodemailer/lib/mime-funcs";
import type { Attachment } from "../../../adapter/adapter.ts";
import { base64Body } from "./encoding.ts";

/**
 * The standard's place for a name is `filename`, encoded as in RFC 2231. Outlook and some webmail read `name`
 * instead, and only as encoded words, so both are written, as Thunderbird does.
 */
function nameParameter(filename: string): string {
  // Readers disagree about escapes inside quotes, and would decode what looks like an encoded word.
  const plain = !/[^ -~]|["\\]|=\?/.test(filename);
  return `name="${plain ? filename : encodeWord(filename, "B", 60).replaceAll(" ", "\r\n ")}"`;
}

export function attachmentPart({ filename, content, contentType = "" }: Attachment): string {
  const given = /^[\w.+-]{1,100}\/[\w.+-]{1,100}(?:; ?[\w-]{1,40}="?[\w.+-]{1,60}"?){0,4}$/.test(contentType);
  const guessed = given ? contentType.replaceAll(/; ?name=[^;]*/gi, "") : detectMimeType(filename);
  // Messages and multiparts may not be sent as base64.
  const type = /^(?:message|multipart)\//i.test(guessed) ? "application/octet-stream" : guessed;
  const disposition = foldLines(
    `Content-Disposition: ${buildHeaderValue({ value: "attachment", params: { filename } })}`,
  );
  const body = base64Body(Buffer.from(content, "base64").toString("base64"));
  return `Content-Type: ${type};\r\n ${nameParameter(filename)}\r\n${disposition}\r\n${body}`;
}
