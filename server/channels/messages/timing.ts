/** As a window's zone: each person's own. */
export const recipientZone = "recipient";
