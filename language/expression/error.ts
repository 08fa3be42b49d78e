export class ExpressionError extends Error {
  override name = 'ExpressionError';
}
