/** Stands in for a secret value. In a template it survives any filter, loop or look-up. */
export const secretMask = "••••••";
