interface Origin {
  /** The report's own To. */
  to?: string;
  /** The returned message. */
  returned?: string;
}

function report(
  { to = "hello@shop.example", returned = "Subject: Hi" }: Origin,
  type: string,
  fields: string,
): string {
  const parts = [
    "Content-Type: text/plain\r\n\r\nA report.",
    `Content-Type: message/${type}\r\n\r\n${fields}`,
    `Content-Type: message/rfc822\r\n\r\n${returned}`,
  ];
  const head = `To: ${to}\r\nContent-Type: multipart/report; report-type=${type};\r\n boundary=part\r\n`;
  return `${head}${parts.map((part) => `\r\n--part\r\n${part}\r\n`).join("")}\r\n--part--\r\n`;
}

export function statusReport(
  origin: Origin,
  ...recipients: { recipient: string; status: string; action?: string }[]
): string {
  const groups = recipients.map(
    ({ recipient, status, action = "failed" }) =>
      `Final-Recipient: rfc822; ${recipient}\r\nAction: ${action}\r\nStatus: ${status}`,
  );
  return report(
    origin,
    "delivery-status",
    ["Reporting-MTA: dns; mx.example.com", ...groups].join("\r\n\r\n"),
  );
}

export function abuseReport(origin: Origin, kind = "abuse", recipient?: string): string {
  const named = recipient ? `\r\nOriginal-Rcpt-To: ${recipient}` : "";
  return report(origin, "feedback-report", `Feedback-Type: ${kind}${named}`);
}
