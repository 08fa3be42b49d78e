import { isScalar, LineCounter, parseDocument, visit } from 'yaml';

/** The line on which a step's id is written. */
export function lineOfStep(text: string, stepId: string): number | undefined {
  const lineCounter = new LineCounter();
  let line: number | undefined;
  visit(parseDocument(text, { lineCounter, schema: 'failsafe' }), {
    Pair(_key, { key, value }) {
      if (!isScalar(key)) return;
      if (key.value === 'roles') return visit.SKIP;
      if (key.value !== 'id' || !isScalar(value) || value.value !== stepId) return;
      line = lineCounter.linePos(value.range?.[0] ?? 0).line;
      return visit.BREAK;
    },
  });
  return line;
}
