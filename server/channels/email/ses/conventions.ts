import type { Substitution } from "../shared-body.ts";

/** SES does not escape what it substitutes. A request with an inline template may be 1 MB, headers and escaping included. */
export const substitution: Substitution = {
  open: "{{",
  close: "}}",
  maxTags: Infinity,
  maxValueBytes: 100_000,
  maxBytes: 400_000,
};

/** SES replaces our Message-ID. A configuration set's events return the tag, and an identity's only the headers. */
export const deliveryTag = "delivery_id";
export const deliveryHeader = "X-Delivery-Id";

export function awsOrigin(service: "email" | "sns", region: string): string {
  return `https://${service}.${region}.amazonaws.com${region.startsWith("cn-") ? ".cn" : ""}`;
}
