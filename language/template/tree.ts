import type { TemplateFunction } from './functions.js';
import type { Value } from './value.js';

export type ArithmeticOperator = '+' | '-' | '*' | '/' | '//' | '%';
export type EagerOperator = ArithmeticOperator | '==' | '!=' | '<' | '<=' | '>' | '>=' | '..';
export type BinaryOperator = EagerOperator | '&&' | '||' | '??';

export interface Accessor {
  key: Expression;
  optional: boolean;
}

// Chains of operators, accessors and arms are lists, so that a long one does not make the tree deep.
export type Expression =
  | { kind: 'literal'; value: Value }
  | { kind: 'variable'; name: string }
  | { kind: 'array'; items: Expression[] }
  | { kind: 'object'; members: [string, Expression][] }
  | { kind: 'access'; target: Expression; accessors: Accessor[] }
  | { kind: 'call'; callee: TemplateFunction; args: Expression[] }
  | { kind: 'unary'; operator: '!' | '-'; operand: Expression }
  | { kind: 'binary'; first: Expression; rest: { operator: BinaryOperator; operand: Expression }[] }
  | { kind: 'choice'; condition: Expression; whenTrue: Expression; whenFalse: Expression };

export interface Arm {
  condition: Expression;
  body: Statement[];
  offset: number;
}

export type Action =
  | { kind: 'print'; value: Expression }
  | { kind: 'assign'; name: string; value: Expression }
  | { kind: 'store'; container: Expression; key: Expression; value: Expression }
  | { kind: 'if'; arms: Arm[]; otherwise: Statement[] }
  | { kind: 'for'; name: string; items: Expression; body: Statement[] }
  | { kind: 'while'; condition: Expression; body: Statement[] }
  | { kind: 'break' | 'continue' };

export type Statement = Action & { offset: number };
