export class TemplateSyntaxError extends Error {
  override name = 'TemplateSyntaxError';

  constructor(
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

export class TemplateRenderError extends Error {
  override name = 'TemplateRenderError';
}

export function describePosition(source: string, offset: number): string {
  const lines = source.slice(0, offset).split('\n');
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1} of the template`;
}
