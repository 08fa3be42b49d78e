/** One parameter of a step type. Loading lints against it, and the handler gets what `read` makes of the text. */
export interface Parameter<T = unknown> {
  /** Alternative spellings; the first that is not blank wins. */
  names: readonly string[];
  description: string;
  kind: 'text' | 'integer' | 'number' | 'flag' | 'choice' | 'list' | 'json';
  fallback?: string | number | boolean;
  range?: readonly [min: number, max: number];
  choices?: readonly string[];
  /** Whitespace counts as a value. */
  keepsBlank?: true;
  read(text: string | undefined): T;
}

type Names = string | readonly string[];
const listed = (names: Names) => (typeof names === 'string' ? [names] : names);

export function text(names: Names, description: string): Parameter<string | undefined>;
export function text(names: Names, description: string, fallback: string): Parameter<string>;
export function text(names: Names, description: string, fallback?: string): Parameter<string | undefined> {
  return { names: listed(names), description, kind: 'text', fallback, read: (value) => value ?? fallback };
}

/** Like `text`, without surrounding whitespace. */
export function name(names: Names, description: string): Parameter<string | undefined>;
export function name(names: Names, description: string, fallback: string): Parameter<string>;
export function name(names: Names, description: string, fallback?: string): Parameter<string | undefined> {
  return { ...text(names, description), fallback, read: (value) => value?.trim() ?? fallback };
}

/** Text for which empty, whitespace and absent all differ. */
export function verbatim(names: Names, description: string): Parameter<string | undefined> {
  return { ...text(names, description), keepsBlank: true };
}

/** A JSON array, or text separated by commas, semicolons or newlines. */
export function list(names: Names, description: string): Parameter<string | undefined> {
  return { ...text(names, description), kind: 'list' };
}

/** A YAML list or map, or JSON text. */
export function json(names: Names, description: string): Parameter<string | undefined> {
  return { ...text(names, description), kind: 'json' };
}

export function parseInteger(value: string | undefined): number | undefined {
  return value !== undefined && /^[+-]?\d+$/.test(value.trim()) ? Number(value) : undefined;
}

type Range = readonly [number, number];
export function integer(names: Names, description: string, range: Range): Parameter<number | undefined>;
export function integer(names: Names, description: string, range: Range, fallback: number): Parameter<number>;
export function integer(
  names: Names,
  description: string,
  range: Range,
  fallback?: number,
): Parameter<number | undefined> {
  const read = (value: string | undefined) => {
    const parsed = parseInteger(value);
    return parsed === undefined ? fallback : Math.min(range[1], Math.max(range[0], parsed));
  };
  return { names: listed(names), description, kind: 'integer', fallback, range, read };
}

export function number(names: Names, description: string, fallback: number): Parameter<number> {
  const read = (value: string | undefined) => (Number.isFinite(Number(value)) ? Number(value) : fallback);
  return { names: listed(names), description, kind: 'number', fallback, read };
}

export function flag(names: Names, description: string): Parameter<boolean> {
  const read = (value: string | undefined) => /^(true|1|yes)$/i.test(value?.trim() ?? '');
  return { names: listed(names), description, kind: 'flag', fallback: false, read };
}

/** Read in lower case. Other text is passed on, for the step to refuse or ignore. */
export function choice(names: Names, description: string, choices: readonly [string, ...string[]]): Parameter<string> {
  const read = (value: string | undefined) => value?.trim().toLowerCase() ?? choices[0];
  return { names: listed(names), description, kind: 'choice', fallback: choices[0], choices, read };
}

export type Parameters = Record<string, Parameter>;
export type ParamsOf<P extends Parameters> = { [K in keyof P]: ReturnType<P[K]['read']> };

export function readParameters<P extends Parameters>(
  declared: P,
  written: Readonly<Record<string, string>>,
): ParamsOf<P> {
  const entries = Object.entries(declared).map(([key, parameter]) => {
    const values = parameter.names.map((spelling) => written[spelling]);
    const filled = values.find((value) => value?.trim());
    return [
      key,
      parameter.read(filled ?? (parameter.keepsBlank ? values.find((value) => value !== undefined) : undefined)),
    ];
  });
  return Object.fromEntries(entries) as ParamsOf<P>;
}
