import { z } from 'zod';

const MAX_FIELDS = 64;
const MAX_OPERATIONS = 16;

const utf8Bytes = (text: string) => encodeURIComponent(text.replace(/\p{Cs}/gu, '\uFFFD')).replace(/%../g, '.').length;
const text = (maxBytes: number) =>
  z.string().refine((value) => utf8Bytes(value) <= maxBytes, `may be at most ${maxBytes} bytes long`);
const pointerSchema = text(512).refine(
  (pointer) => /^(\/|$)/.test(pointer) && !/~(?![01])/.test(pointer),
  "must be a JSON Pointer, such as '/data/id'",
);

const simple = {
  pointer: pointerSchema.optional(),
  parse_json: z.literal(true).optional(),
  match: z.strictObject({ pointer: pointerSchema, equals: text(1024) }).optional(),
};
const hasOneKey = (operation: object) => Object.keys(operation).length === 1;
const ONE_KEY = 'needs exactly one key for each operation';
const operationSchema = z
  .strictObject({ ...simple, map: z.array(z.strictObject(simple).refine(hasOneKey, ONE_KEY)).min(1).optional() })
  .refine(hasOneKey, ONE_KEY);
export type ProjectionOperation = z.infer<typeof operationSchema>;

const fieldSchema = z
  .array(operationSchema)
  .min(1)
  .refine(
    (operations) => operations.reduce((count, { map = [] }) => count + 1 + map.length, 0) <= MAX_OPERATIONS,
    `may have at most ${MAX_OPERATIONS} operations`,
  );

export const projectionSchema = z.strictObject({
  fields: z.record(z.string(), fieldSchema).superRefine((fields, context) => {
    const names = Object.keys(fields);
    if (names.length === 0 || names.length > MAX_FIELDS)
      context.addIssue({ code: 'custom', message: `needs 1 to ${MAX_FIELDS} fields` });
    for (const name of names.filter((name) => !/^[A-Za-z_]\w{0,63}$/.test(name)))
      context.addIssue({
        code: 'custom',
        path: [name],
        message: 'needs an ASCII identifier of up to 64 bytes as its name',
      });
  }),
});
export type Projection = z.infer<typeof projectionSchema>;
