// A link gets forwarded with its message, so a page shows only enough of an address for its owner to know it.

const dots = "•••";

function initial(text: string): string {
  const [first = "", second] = text;
  return second === undefined ? dots : first + dots;
}

export function maskEmail(email: string): string {
  const [local = "", domain = ""] = email.split("@");
  const ending = /\.[^.]+$/.exec(domain)?.[0] ?? "";
  return `${initial(local)}@${initial(domain)}${ending}`;
}

export function maskPhone(phone: string): string {
  return `${dots} ${dots} ${phone.slice(-3)}`;
}
