export const withPrefix = (prefix: string | undefined, text: string) =>
  prefix === undefined ? text : `${prefix.trimEnd()}\n\n${text}`;
