import { z } from 'zod';

type Schema = z.core.$ZodType;

/** The keys that a schema allows in the map at a path. */
export function keysAt(schema: Schema, path: readonly PropertyKey[]): string[] {
  const found = schemasAt(schema, path).flatMap(alternatives);
  return [...new Set(found.flatMap((map) => (map instanceof z.ZodObject ? Object.keys(map.shape) : [])))];
}

export function descriptionAt(schema: Schema, path: readonly PropertyKey[]): string | undefined {
  return schemasAt(schema, path)
    .map((found) => z.globalRegistry.get(found)?.description)
    .find(Boolean);
}

function schemasAt(schema: Schema, path: readonly PropertyKey[]): Schema[] {
  return path.reduce<Schema[]>(
    (schemas, key) => schemas.flatMap(alternatives).flatMap((parent) => member(parent, key)),
    [schema],
  );
}

function alternatives(schema: Schema): Schema[] {
  if (schema instanceof z.ZodUnion) return schema.options.flatMap(alternatives);
  if (schema instanceof z.ZodPipe) return [schema.in, schema.out].flatMap(alternatives);
  if (schema instanceof z.ZodLazy) return alternatives(schema.unwrap());
  const { def } = schema._zod;
  return 'innerType' in def ? alternatives(def.innerType as Schema) : [schema];
}

function member(schema: Schema, key: PropertyKey): Schema[] {
  if (schema instanceof z.ZodArray) return [schema.element];
  if (schema instanceof z.ZodRecord) return [schema.valueType];
  if (!(schema instanceof z.ZodObject) || !Object.hasOwn(schema.shape, key)) return [];
  return [schema.shape[String(key)] as Schema];
}
