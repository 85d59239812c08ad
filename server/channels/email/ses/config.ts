import { z } from "zod";
import { baseUrlField, field, fromField, matching, timeoutField, tokenSchema } from "../../adapter/fields.ts";

const regionPattern = /^[a-z]{2}(?:-[a-z]{1,20}){1,2}-\d{1,2}$/;
const regionSchema = z
  .string()
  .trim()
  .toLowerCase()
  .regex(regionPattern, "Use a region's code, such as eu-west-1.");
const topicExample = "arn:aws:sns:eu-west-1:123456789012:belfry";
const topicSchema = matching(
  /^arn:aws[\w-]*:sns:[\w-]+:\d{12}:[\w-]{1,256}$/,
  `Use the topic's ARN, such as ${topicExample}.`,
);

export const configSchema = z
  .strictObject({
    region: field(regionSchema, { label: "Region", example: "eu-west-1" }),
    from: fromField,
    accessKeyId: field(matching(/^[\w-]{1,128}$/, "Paste the id alone, such as AKIA…."), {
      label: "Access key ID",
      example: "AKIA…",
      help: "Of an IAM user with the policy in the manual, which covers single and bulk sends. SMTP credentials do not work here.",
    }),
    secretAccessKey: field(tokenSchema(), { label: "Secret access key", secret: true }),
    topicArn: field(topicSchema.optional(), {
      label: "SNS topic",
      example: topicExample,
      help: "Events are taken from this topic alone. Without it, bounces and complaints go unnoticed.",
    }),
    configurationSet: field(matching(/^[\w-]{1,64}$/, "Use the set's name.").optional(), {
      label: "Configuration set",
      help: "The one that publishes events to the topic, unless it is the sender's default set.",
    }),
    baseUrl: baseUrlField,
    timeoutSeconds: timeoutField(15),
  })
  .refine(({ topicArn, region }) => !topicArn || topicArn.split(":")[3] === region, {
    path: ["topicArn"],
    error: "Use a topic in the same region.",
  });
export type SesConfig = z.output<typeof configSchema>;
