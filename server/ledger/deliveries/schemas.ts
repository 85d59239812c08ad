import { z } from "zod";
import { deliveryStates } from "./states.ts";

export const deliveryStateSchema = z.enum(deliveryStates);

/** A count for every delivery state. */
export const stateCountsSchema = z.record(deliveryStateSchema, z.number());
