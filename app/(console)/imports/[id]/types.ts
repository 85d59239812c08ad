import type { Outputs } from "#app/_ui/api.ts";
import type { Options } from "#server/audience/imports/files/options.ts";

export type Job = Outputs["imports"]["get"];
export type Preview = Outputs["imports"]["preview"];
export type Choices = Options;
export type ColumnChoice = NonNullable<Choices["columns"]>[number];
