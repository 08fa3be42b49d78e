/** The type of a version 2 value. Plans store it, so its shape is a stored format. */
export type Type = Shape & {
  /** The JSON Schema that the type was written as. Its bounds and patterns are checked at run time. */
  schema?: Record<string, unknown>;
  /** JSON text of the value that `conform` puts in place of an absent one. */
  default?: string;
};

type Shape =
  /** `never` has no values: it is the item of `[]`, and the value of a list of steps that ends in `fail`. */
  | { kind: 'any' | 'never' | 'null' | 'boolean' | 'number' | 'integer' }
  | { kind: 'timestamp' | 'date' | 'duration' | 'file' | 'secret' }
  /** With `usual` it may be any text, but to compare it with a slip of one of those words is a mistake. */
  | { kind: 'string'; oneOf?: string[]; usual?: string[] }
  | { kind: 'list'; item: Type }
  /**
   * With `rest` it is an open map, whose other keys may be read too. A `closed` one takes no other keys. The keys of a
   * `caseless` one are in lower case, and are found however they are written. Any key of an open map may be
   * absent, so a slip would never show: to read one that is a slip of a `usual` key is a mistake.
   */
  | { kind: 'object'; fields: Field[]; rest?: Type; closed?: boolean; caseless?: boolean; usual?: string[] }
  /** Made by `join`, so no two members are of one kind. `T | null` is the usual one. */
  | { kind: 'union'; of: Type[] };

export interface Field {
  name: string;
  type: Type;
  /** It may be missing or null. */
  optional?: boolean;
}

export type ObjectType = Extract<Type, { kind: 'object' }>;
