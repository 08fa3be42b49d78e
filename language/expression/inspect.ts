import { ExpressionError } from './error.js';
import { resolveCall, type CallProblem } from './functions.js';
import { parseExpression, segments, type Expression } from './syntax.js';

/** What can be known without running: the variables that a text reads, and the calls that cannot work. */
export function inspectExpressions(text: string): { variables: string[]; problems: CallProblem[] } {
  const variables = new Set<string>();
  const problems: CallProblem[] = [];

  const visit = (expression: Expression) => {
    if (expression.kind === 'name' && expression.literal === undefined) variables.add(expression.name);
    if (expression.kind !== 'call') return;
    const callee = resolveCall(expression.name, expression.args.length);
    if ('message' in callee) problems.push(callee);
    expression.args.forEach(visit);
  };

  for (const segment of segments(text)) {
    try {
      if ('body' in segment) visit(parseExpression(segment.body));
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      problems.push({ message: error.message });
    }
  }
  return { variables: [...variables], problems };
}
