import { createRequire } from "node:module";
import { dirname } from "node:path";

/** The folder that holds package.json, whether this runs from the source or from the build. */
export const packageRoot = dirname(createRequire(import.meta.url).resolve("#package"));
