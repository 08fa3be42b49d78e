export class TransformError extends Error {
  override name = 'TransformError';
}
