/** Stands in for a secret value. In Liquid it survives any filter, loop or look-up. */
export const secretMask = "••••••";
