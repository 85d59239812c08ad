import { inWords } from "#server/platform/text/field-words.ts";

/** What comes next in a path is a key that somebody chose, or a language's tag. */
const keyedByUser = new Set(["categories", "content", "headers", "lists"]);
/** All that is below these is the user's own. */
const usersOwn = new Set(["attributes", "data"]);

/** "SMS › Daily budget", from `sms.dailyBudget`. */
export function fieldName(path: string): string {
  return path
    .split(".")
    .map((name, index, names) => {
      const isChosen =
        keyedByUser.has(names[index - 1] ?? "") || names.slice(0, index).some((above) => usersOwn.has(above));
      return isChosen ? name : inWords(name);
    })
    .join(" › ");
}
