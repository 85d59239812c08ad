/** Whether `reached` is `address` itself, or its name at one of its domain's own hosts, as a server may report it. */
export function isSameMailbox(address: string, reached: string): boolean {
  const at = address.lastIndexOf("@") + 1;
  const inside = reached.startsWith(address.slice(0, at)) && reached.endsWith(`.${address.slice(at)}`);
  return reached === address || inside;
}
