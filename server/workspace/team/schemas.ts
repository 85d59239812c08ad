import { z } from "zod";
import { roles } from "../access/permissions.ts";

export const userEmailSchema = z
  .string()
  .trim()
  .toLowerCase()
  .max(254)
  .pipe(z.email({ pattern: z.regexes.unicodeEmail, error: "Enter an email address." }));

export const passwordSchema = z
  .string()
  .min(8, "Use at least 8 characters.")
  .max(200, "Use at most 200 characters.");

export const nameSchema = z.string().trim().min(1, "Enter a name.").max(100, "Use at most 100 characters.");

export const roleSchema = z
  .string()
  .trim()
  .toLowerCase()
  .pipe(z.enum(roles, `Use one of: ${roles.join(", ")}.`));

export const linkTokenSchema = z.string().max(200);
