// This file imports nothing, so the console may use it too.

const whole = new Intl.NumberFormat("en");

export function formatNumber(value: number): string {
  return whole.format(value);
}

/** "1 delivery", "1,200 deliveries". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatNumber(count)} ${count === 1 ? one : many}`;
}
