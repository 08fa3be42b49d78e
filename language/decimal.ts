export const MAX_SCALE = 28;

const MAX_DIGITS = 29;
const COEFFICIENT_LIMIT = 1n << 96n;

// Commas must really group thousands (or lakhs): reading a decimal comma as one would turn 1,5 into 15.
const DECIMAL_TEXT = /^([+-]?)(\d{1,3}(?:,\d{2,3}){0,12},\d{3}|\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

export class DecimalError extends Error {
  override name = 'DecimalError';
}

const POWERS_OF_TEN = Array.from({ length: 2 * MAX_SCALE + 1 }, (_, exponent) => 10n ** BigInt(exponent));

const tenTo = (exponent: number) => POWERS_OF_TEN[exponent] ?? 10n ** BigInt(exponent);
const magnitude = (value: bigint) => (value < 0n ? -value : value);
const overflow = () => new DecimalError('a number is too large for exact arithmetic (the limit is about 7.9e28)');

function divideRounding(dividend: bigint, divisor: bigint): bigint {
  const rounded = (2n * magnitude(dividend) + magnitude(divisor)) / (2n * magnitude(divisor));
  return dividend < 0n === divisor < 0n ? rounded : -rounded;
}

/**
 * An exact decimal with a 96-bit coefficient. Unlike those of the usual libraries it keeps its scale,
 * so that 1.50 + 2 prints as 3.50. Halves round away from zero.
 */
export class Decimal {
  private constructor(
    private readonly coefficient: bigint,
    private readonly scale: number,
  ) {}

  static fromInteger(value: bigint | number): Decimal {
    return Decimal.exact(BigInt(value), 0);
  }

  /** Reads a sign, thousands commas, a point and an exponent. Throws if the number is too large. */
  static parse(text: string): Decimal | undefined {
    const [, sign = '', whole = '', fraction = '', exponent = '0'] = DECIMAL_TEXT.exec(text.trim()) ?? [];
    if (whole === '' && fraction === '') return undefined;
    const digits = (whole.replaceAll(',', '') + fraction).replace(/^0+/, '');
    const scale = fraction.length - Number(exponent);
    if (digits === '') return new Decimal(0n, Math.min(Math.max(scale, 0), MAX_SCALE));
    if (digits.length - scale > MAX_DIGITS) throw overflow();
    if (scale < 0) return Decimal.exact(BigInt(sign + digits) * tenTo(-scale), 0);
    // One digit past the largest scale decides the rounding, however many follow it.
    const keptScale = Math.min(scale, MAX_SCALE + 1);
    const kept = digits.slice(0, Math.max(0, digits.length - (scale - keptScale)));
    return Decimal.exact(BigInt(`${sign}0${kept}`), keptScale);
  }

  private static exact(coefficient: bigint, scale: number): Decimal {
    if (scale <= MAX_SCALE && magnitude(coefficient) < COEFFICIENT_LIMIT) return new Decimal(coefficient, scale);
    return Decimal.nearest(coefficient, tenTo(scale), Math.min(scale, MAX_SCALE));
  }

  /** The fraction with as many decimals as fit. */
  private static nearest(numerator: bigint, denominator: bigint, maxScale: number): Decimal {
    const wholeDigits = String(magnitude(numerator / denominator)).length;
    for (let scale = Math.min(maxScale, MAX_DIGITS - wholeDigits); scale >= 0; scale--) {
      const coefficient = divideRounding(numerator * tenTo(scale), denominator);
      if (magnitude(coefficient) < COEFFICIENT_LIMIT) return new Decimal(coefficient, scale);
    }
    throw overflow();
  }

  plus(other: Decimal): Decimal {
    const [a, b, scale] = this.alignedWith(other);
    return Decimal.exact(a + b, scale);
  }

  minus(other: Decimal): Decimal {
    return this.plus(other.negated());
  }

  times(other: Decimal): Decimal {
    return Decimal.exact(this.coefficient * other.coefficient, this.scale + other.scale);
  }

  dividedBy(divisor: Decimal): Decimal {
    const [a, b] = this.alignedWithDivisor(divisor);
    const quotient = Decimal.nearest(a, b, MAX_SCALE);
    if (quotient.coefficient * b !== a * tenTo(quotient.scale)) return quotient;
    // An exact quotient sheds its trailing zeros, down to the scale that the operands imply.
    const zeros = a === 0n ? quotient.scale : (/0*$/.exec(String(quotient.coefficient))?.[0].length ?? 0);
    return quotient.rounded(Math.max(0, this.scale - divisor.scale, quotient.scale - zeros));
  }

  wholeQuotient(divisor: Decimal): Decimal {
    const [a, b] = this.alignedWithDivisor(divisor);
    return Decimal.exact(a / b, 0);
  }

  remainder(divisor: Decimal): Decimal {
    const [a, b, scale] = this.alignedWithDivisor(divisor);
    return Decimal.exact(a % b, scale);
  }

  negated(): Decimal {
    return new Decimal(-this.coefficient, this.scale);
  }

  /** Never pads: 1.5 rounded to two decimals is 1.5. */
  rounded(decimals: number): Decimal {
    if (decimals >= this.scale) return this;
    return new Decimal(divideRounding(this.coefficient, tenTo(this.scale - decimals)), decimals);
  }

  compare(other: Decimal): number {
    const [a, b] = this.alignedWith(other);
    return a < b ? -1 : Number(a > b);
  }

  /** The value as an integer, unless it has a fraction. */
  toInteger(): bigint | undefined {
    const one = tenTo(this.scale);
    return this.coefficient % one === 0n ? this.coefficient / one : undefined;
  }

  toString(): string {
    const digits = String(magnitude(this.coefficient)).padStart(this.scale + 1, '0');
    const unsigned = this.scale === 0 ? digits : `${digits.slice(0, -this.scale)}.${digits.slice(-this.scale)}`;
    return this.coefficient < 0n ? `-${unsigned}` : unsigned;
  }

  private alignedWith(other: Decimal): [bigint, bigint, scale: number] {
    const scale = Math.max(this.scale, other.scale);
    return [this.coefficient * tenTo(scale - this.scale), other.coefficient * tenTo(scale - other.scale), scale];
  }

  private alignedWithDivisor(divisor: Decimal): [bigint, bigint, scale: number] {
    if (divisor.coefficient === 0n) throw new DecimalError('division by zero');
    return this.alignedWith(divisor);
  }
}
