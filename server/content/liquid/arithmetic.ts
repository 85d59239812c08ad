import { filters, toValueSync } from "liquidjs";
import type { FilterThis, Handler } from "./context.ts";

/** Sums in binary fractions, such as a caller's own, leave noise: 10.1 minus 2.2 is 7.8999999999999995. */
export function withoutNoise(number: number): number {
  if (Number.isInteger(number) || String(number).length < 16) return number;
  const short = Number(number.toPrecision(12));
  return short === Number(number.toPrecision(14)) ? short : number;
}

/** A number as it is written: 19.99 is 1999 times ten to the power of -2. */
interface Decimal {
  digits: bigint;
  exponent: number;
}

function decimalOf(number: number): Decimal {
  const [mantissa = "", power = "0"] = String(number).split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  return { digits: BigInt(whole + fraction), exponent: Number(power) - fraction.length };
}

function aligned(combine: (a: bigint, b: bigint) => bigint): (a: Decimal, b: Decimal) => Decimal {
  return (a, b) => {
    const exponent = Math.min(a.exponent, b.exponent);
    const scaled = (each: Decimal): bigint => each.digits * 10n ** BigInt(each.exponent - exponent);
    return { digits: combine(scaled(a), scaled(b)), exponent };
  };
}

type Operation = (a: number, b: number) => number;

/** Does in decimal what `binary` does, which is exact already for whole numbers and decides about dividing by zero. */
function inDecimal(binary: Operation, decimal: (a: Decimal, b: Decimal) => Decimal): Operation {
  return (a, b) => {
    const rough = binary(a, b);
    if (![a, b, rough].every(Number.isFinite) || (Number.isInteger(a) && Number.isInteger(b))) return rough;
    const { digits, exponent } = decimal(decimalOf(a), decimalOf(b));
    // A third, times three, is one again.
    return withoutNoise(Number(`${digits}e${exponent}`));
  };
}

const plus = inDecimal(
  (a, b) => a + b,
  aligned((a, b) => a + b),
);
const times = inDecimal(
  (a, b) => a * b,
  (a, b) => ({ digits: a.digits * b.digits, exponent: a.exponent + b.exponent }),
);
const dividedBy = inDecimal(
  (a, b) => a / b,
  (a, b) => ({ digits: (a.digits * 10n ** 50n) / b.digits, exponent: a.exponent - b.exponent - 50 }),
);
const modulo = inDecimal(
  (a, b) => ((a % b) + b) % b,
  aligned((a, b) => ((a % b) + b) % b),
);

/** Reads a number out of any value as Liquid does. */
function read(filter: FilterThis, value: unknown): number {
  return withoutNoise(
    typeof value === "number" ? value : ((filters.plus as Handler).call(filter, value, 0) as number),
  );
}

function ofTwo(operation: Operation): Handler {
  return function (value, other) {
    return operation(read(this, value), other === undefined ? Number.NaN : read(this, other));
  };
}

function rounding(name: string): Handler {
  return function (value, ...args) {
    return (filters[name] as Handler).call(this, read(this, value), ...args);
  };
}

/** Liquid's arithmetic, but in decimal, so that 19.99 times 100 is 1999. */
export const arithmeticFilters: Record<string, Handler> = {
  plus: ofTwo(plus),
  minus: ofTwo((a, b) => plus(a, -b)),
  times: ofTwo(times),
  modulo: ofTwo(modulo),
  divided_by(value, divisor, wholeOnly) {
    const quotient = ofTwo(dividedBy).call(this, value, divisor) as number;
    return wholeOnly ? Math.floor(quotient) : quotient;
  },
  floor: rounding("floor"),
  ceil: rounding("ceil"),
  round: rounding("round"),
  sum(list, field) {
    const items = field ? toValueSync((filters.map as Handler).call(this, list, field)) : list;
    return (Array.isArray(items) ? items : [items]).reduce(
      (total: number, item) => plus(total, withoutNoise(Number(item) || 0)),
      0,
    );
  },
};
