/** Replaces `${VAR}` in every string of a parsed connectors.json. A variable that is not set stays as written. */
export function expandEnvironment(value: unknown): unknown {
  if (typeof value === 'string') {
    return value.replace(/\$\{(\w+)\}/g, (written, name: string) =>
      Object.hasOwn(process.env, name) ? (process.env[name] ?? written) : written,
    );
  }
  if (Array.isArray(value)) return value.map(expandEnvironment);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expandEnvironment(item)]));
}
