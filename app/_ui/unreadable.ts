type Control = HTMLInputElement | HTMLTextAreaElement;

const unfinished: Record<string, string> = {
  date: "Finish this date, or check that the month has such a day.",
  "datetime-local": "Finish this date and time, or check that the month has such a day.",
  time: "Finish this time.",
  number: "Use a number.",
};

/**
 * Why what is typed in a control cannot be read, or nothing if it can. A browser reports a half-typed date
 * as empty, which would pass for "no date". Other controls say so themselves, with `setCustomValidity`.
 */
export function whyUnreadable({ type, value, validity, validationMessage, willValidate }: Control): string {
  if (!willValidate) return "";
  if (validity.customError) return validationMessage;
  if (validity.badInput) return unfinished[type] ?? validationMessage;
  const isDate = type === "date" || type === "datetime-local";
  if (isDate && validity.valueMissing) return type === "date" ? "Choose a date." : "Choose a date and time.";
  return isDate && value !== "" && !/^[1-9]\d{3}-/.test(value) ? "Write the year with four digits." : "";
}

export function unreadableIn(form: HTMLFormElement): Map<Control, string> {
  const controls = [...form.querySelectorAll<Control>("input, textarea")];
  return new Map(
    controls.map((control) => [control, whyUnreadable(control)] as const).filter(([, why]) => why),
  );
}
