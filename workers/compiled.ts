/** A file in dist/. Tests load this module from the sources, and everything else from there. */
export const compiled = (path: string) =>
  new URL(`../${import.meta.url.endsWith('.ts') ? 'dist/' : ''}${path}`, import.meta.url);
