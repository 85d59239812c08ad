import { z } from "zod";
import type { Finding } from "../../adapter/adapter.ts";
import { toDetail } from "../../adapter/outcomes.ts";
import { createHttpClient, type Exchange, isAnswer } from "../../adapter/http.ts";

const resendApi = "https://api.resend.com";

const domainSchema = z.object({ id: z.string(), name: z.string(), click_tracking: z.boolean().optional() });
const pageSchema = z.object({ data: z.array(domainSchema), has_more: z.boolean().optional() });
const errorSchema = z.object({ name: z.string(), message: z.string() }).partial().catch({});
type Domain = z.output<typeof domainSchema>;
type Get = (path: string) => Promise<Exchange>;

const maxPages = 20;
const harm = "it would rewrite every link, password resets among them";

function whyNot(exchange: Exchange): string {
  if (!isAnswer(exchange)) return exchange.detail.replace(/\.$/, "");
  const { name, message = "an answer that Belfry cannot read" } = errorSchema.parse(exchange.json);
  return name === "restricted_api_key" ? "this key may only send" : `${exchange.status}, ${message}`;
}

/** The account's domains, or why they cannot be had. */
async function listDomains(get: Get): Promise<Domain[] | string> {
  const domains: Domain[] = [];
  for (let pages = 0; pages < maxPages; pages++) {
    const last = domains.at(-1);
    const exchange = await get(`/domains?limit=100${last ? `&after=${encodeURIComponent(last.id)}` : ""}`);
    const page = isAnswer(exchange) && pageSchema.safeParse(exchange.json).data;
    if (!page) return whyNot(exchange);
    domains.push(...page.data);
    if (!page.has_more) return domains;
  }
  return "the account has too many domains";
}

/** The list may leave the setting out. A string says why it is not known. */
async function tracksClicks(get: Get, { id, click_tracking: listed }: Domain): Promise<boolean | string> {
  if (listed !== undefined) return listed;
  const exchange = await get(`/domains/${encodeURIComponent(id)}`);
  const domain = isAnswer(exchange) && domainSchema.safeParse(exchange.json).data;
  return domain ? (domain.click_tracking ?? "Resend does not say") : whyNot(exchange);
}

/** Resend's click tracking is a setting of the domain, and no request can turn it off for one email. */
export async function examineTracking(
  config: { apiKey: string; baseUrl?: string; timeoutSeconds: number },
  senders: string[],
): Promise<Finding[]> {
  const baseUrl = config.baseUrl ?? resendApi;
  const http = createHttpClient(config.timeoutSeconds);
  // Resend refuses a request that has no User-Agent.
  const headers = { authorization: `Bearer ${config.apiKey}`, "user-agent": "belfry" };
  const get: Get = (path) => http.request("GET", baseUrl + path, headers);
  const unknown = (names: string, why: string): Finding => [
    "warning",
    `Belfry could not check Resend's click tracking for ${names} (${toDetail(why, [config.apiKey])}). See that it is off under Domains in Resend, since ${harm}.`,
  ];

  try {
    const domains = await listDomains(get);
    if (typeof domains === "string") return [unknown(senders.join(" and "), domains)];
    const findings: Finding[] = [];
    for (const name of senders) {
      const domain = domains.find((one) => one.name.toLowerCase() === name.toLowerCase());
      const tracks = domain ? await tracksClicks(get, domain) : "it is not one of this account's domains";
      if (typeof tracks === "string") findings.push(unknown(name, tracks));
      else if (!tracks) findings.push(["ok", `Resend's click tracking is off for ${name}.`]);
      else
        findings.push([
          "problem",
          `Resend's click tracking is on for ${name}, and ${harm}: turn it off under Domains in Resend.`,
        ]);
    }
    // A template or a send may name a sender on any of the others.
    for (const { name, click_tracking: tracks } of domains) {
      if (tracks && !senders.includes(name.toLowerCase()))
        findings.push([
          "warning",
          `Resend's click tracking is on for ${name}. If a template sends from there, ${harm}.`,
        ]);
    }
    return findings;
  } finally {
    await http.close();
  }
}
