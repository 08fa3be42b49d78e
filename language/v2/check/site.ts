// The keys of one step, or of one map in it: checks their templates, and puts the annotated ones in their place.
import type { Plan, PlanStep } from '../../../schemas/plan.js';
import type { Template } from '../../../schemas/v2/expression.js';
import { type Keys, propertyOf } from '../../../schemas/v2/keys.js';
import type { Type } from '../../../schemas/v2/type.js';
import { misfits } from '../../cel/assign.js';
import { checkText } from '../../cel/check-text.js';
import type { Binding, Guard } from '../../cel/scope.js';
import * as types from '../../cel/types.js';
import type { IssueCode } from '../../document/codes.js';
import type { Surroundings } from '../../typed/finding.js';
import { REFUSED } from '../read/value.js';
import { sourceOf } from '../templates.js';
import type { Outline, StepScope } from './scope.js';

const { ANY, NEVER, NULL } = types;

export interface Finding {
  code: IssueCode;
  step?: PlanStep;
  /** From the step, or else from the top of the file. */
  field: string[];
  /** The part of the field's text that comes before the fault. */
  after?: string;
  isAboutKey?: boolean;
  message: string;
  hint?: string;
  isWarning?: boolean;
}

/** What is known once a step, or a list of steps, has run. */
export interface Flow {
  type: Type;
  /** Guards that hold from here on. */
  proves?: readonly Guard[];
  /** Narrower types that the step's own value has under guards on that value. */
  refinements?: Binding['refinements'];
  /** The run never gets past it, as with `finish` and `fail`. */
  ends?: boolean;
}

/** The check of one file, as its parts see it. */
export interface Walk {
  plan: Plan;
  surroundings: Surroundings;
  outline: Outline;
  findings: Finding[];
  /** What expressions read, as paths. */
  reads: string[][];
  /** Each text with expressions, and the types of the values that it hands on whole, to outside the file's expressions. */
  uses: { template: Template; handsOn: Type[]; step?: PlanStep }[];
  /** The texts that had findings, of which it is not known what they meant to read. */
  faulty: string[];
  /** The type of an error's `code`, where no `codes` narrows it. */
  errorCode: Type;
  /** The values that the run may end with. */
  results: Side[];
  /** Set while a loop's state is being worked out. A faulty value then adds nothing to a type. */
  isTentative: boolean;
  /** The latest state of each loop, from which the next try starts. */
  loops: Map<PlanStep, { state: Type; collected: Type }>;
  /** The choices of words that some type declares, as against those that literal texts make. */
  declaredChoices: Set<string>;
  /** The types of a workflow that this one calls. */
  typesOf(child: Plan): { input: Type; result: Type };
  /** Binds each step in the scope. */
  steps(steps: PlanStep[], scope: StepScope): Flow;
}

/** One of several values that meet, and where it is written. */
export interface Side {
  type: Type;
  site: Site;
  field: string[];
}

interface Checked {
  type: Type;
  whenTrue: Guard[];
  whenFalse: Guard[];
  isFaulty?: boolean;
}

export class Site<Holder extends object = object> {
  readonly #checked = new Set<string>();

  constructor(
    readonly walk: Walk,
    /** Absent at the top of the file. */
    readonly step: PlanStep | undefined,
    readonly holder: Holder,
    private readonly keys: Keys,
    private readonly path: string[] = [],
  ) {}

  /** The site of a map under one of this one's keys. */
  inside<Inner extends object>(holder: Inner, key: string, index?: number): Site<Inner> {
    const form = this.keys[key];
    const path = [...this.path, key, ...(index === undefined ? [] : [String(index)])];
    return new Site(this.walk, this.step, holder, form && 'keys' in form ? form.keys : {}, path);
  }

  report(code: IssueCode, field: string[], message: string, hint?: string, more?: Partial<Finding>): void {
    const { step, path, walk } = this;
    walk.findings.push({ code, step, field: [...path, ...field], message: message.replace(/\.$/, ''), hint, ...more });
  }

  /** Checks a key, if it is written. By default its value must be what the table says. */
  check(key: string, scope: StepScope, wanted?: Type): Checked | undefined {
    this.#checked.add(key);
    const [form, values] = [this.keys[key], this.holder as Record<string, Template | undefined>];
    const written = values[propertyOf(key)];
    if (written === undefined || form?.form !== 'template') return undefined;
    const { template, ...checked } = this.#value(written, wanted ?? form.wants, scope, [key], form.isRequest);
    values[propertyOf(key)] = template;
    return checked;
  }

  /** Checks the keys that nothing has asked about. */
  checkRest(scope: StepScope): void {
    for (const key of Object.keys(this.keys)) if (!this.#checked.has(key)) this.check(key, scope);
  }

  /** Walks `steps` in the scope, and gives the value of `output`, or else of the last step. */
  block(this: Site<{ steps: PlanStep[] }>, scope: StepScope, wanted?: Type): Flow {
    const flow = this.walk.steps(this.holder.steps, scope);
    const output = this.check('output', scope, wanted);
    return output && !flow.ends ? { ...flow, type: output.type } : flow;
  }

  /** Reports how a value that was not checked against a type fails to fit it. */
  require(given: Type, wanted: Type, field: string[], subject: string): void {
    for (const { code, path, message, hint } of misfits(given, wanted, subject))
      this.report(code, [...field, ...path], message, hint, { isAboutKey: path.length > 0 || given.kind === 'object' });
  }

  #value(template: Template, wanted: Type, scope: StepScope, field: string[], isRequest = false) {
    type Result = Checked & { template: Template };
    const plain = (made: Template, type: Type): Result => ({ template: made, type, whenTrue: [], whenFalse: [] });
    const subject = `'${[...this.path, ...field].join('.')}'`;
    const inner = (part: Template, type: Type, key: string | number): Result =>
      this.#value(part, type, scope, [...field, String(key)], isRequest);
    const member = <Kind extends Type['kind']>(kind: Kind) =>
      types.membersOf(wanted).find((type): type is Extract<Type, { kind: Kind }> => type.kind === kind);

    if (template === REFUSED) return { ...plain(template, ANY), isFaulty: true };
    if (template.kind === 'list') {
      this.require(types.listOf(ANY), wanted, field, subject);
      const items = template.items.map((item, index) => inner(item, member('list')?.item ?? ANY, index));
      const type = types.listOf(types.join(...items.map((item) => item.type)));
      return plain({ kind: 'list', items: items.map((item) => item.template) }, type);
    }
    if (template.kind === 'object') {
      const fields = template.entries.map(([name]) => ({ name, type: ANY }));
      this.require({ kind: 'object', fields }, wanted, field, subject);
      const entries = template.entries.map(([name, part]) => ({
        name,
        ...inner(part, typeUnder(member('object'), name), name),
      }));
      const type: Type = { kind: 'object', fields: entries.map(({ name, type }) => ({ name, type })) };
      return plain({ kind: 'object', entries: entries.map((entry) => [entry.name, entry.template]) }, type);
    }
    const text = sourceOf(template);
    if (text !== undefined && text.includes('{')) return this.#text(text, wanted, scope, field, isRequest);
    if (text !== undefined && isFieldPath(text, scope)) {
      const hint = `Write \`\${{ ${text} }}\`. For the text itself, write \`\${{ '${text}' }}\`.`;
      this.report('invalid_expression', field, `\`${text}\` is not an expression, and would be left as it is`, hint);
      this.walk.faulty.push(text);
      return { ...plain(template, ANY), isFaulty: true };
    }
    const type = template.kind === 'literal' ? types.typeOfScalar(template.value) : ANY;
    const [misfit] = misfits(type, wanted, subject);
    if (misfit) this.report(misfit.code, field, misfit.message, literalFix(type, wanted, text) ?? misfit.hint);
    if (misfit && text !== undefined) this.walk.faulty.push(text);
    return misfit ? { ...plain(template, ANY), isFaulty: true } : plain(template, type);
  }

  #text(text: string, wanted: Type, scope: StepScope, field: string[], isRequest: boolean) {
    const { walk } = this;
    const { findings, reads, ...checked } = checkText(text, scope, wanted);
    for (const { code, offset, message, hint } of findings)
      this.report(code, field, message, hint ?? (code === 'invalid_expression' ? SYNTAX_HINT : undefined), {
        after: text.slice(0, offset),
      });
    const leaks = !isRequest && types.holdsSecret(checked.type);
    if (leaks) {
      const name = reads.find(([name = '']) => types.holdsSecret(scope.lookup(name)?.type ?? NULL))?.[0] ?? '';
      const after = text.slice(0, text.indexOf(name, text.indexOf('${{')));
      this.report('type_mismatch', field, `'${name}' is a secret, so it cannot be used here`, SECRET_HINT, { after });
    }
    walk.reads.push(...withoutPresenceTests(reads, text));
    const printed = checked.template.kind === 'text' || PRINTS.test(text) ? reads : [];
    const handsOn = [...(this.#carries(field) ? [] : [checked.type]), ...printed.map((path) => typeAt(scope, path))];
    walk.uses.push({ template: checked.template, handsOn, step: this.step });
    if (findings.length === 0 && !leaks) return checked;
    walk.faulty.push(text);
    // The text is kept as it was, since a part that does not parse is missing from its tree.
    const template: Template = { kind: 'literal', value: text };
    return { ...checked, template, type: walk.isTentative ? NEVER : ANY, isFaulty: true };
  }

  /** Whether the key only gives its value another name, under which later expressions may read it. */
  #carries([key = '']: string[]): boolean {
    return key === 'value'
      ? this.step?.type === 'set'
      : ['output', 'else', 'in', 'with', 'next', 'collect'].includes(key);
  }
}

const PRINTS = /\b(toJson|toCsv|format|dyn)\(/;

function typeAt(scope: StepScope, [name = '', ...path]: string[]): Type {
  return path.reduce(
    (type, key) => {
      const present = types.withoutNull(type);
      return present.kind === 'object' ? typeUnder(present, key) : present;
    },
    scope.lookup(name)?.type ?? ANY,
  );
}

/** Such as `input.amount`. Each field must be a declared one, so `input.csv` stays the name of a file. */
function isFieldPath(text: string, scope: StepScope): boolean {
  const [name = '', ...path] = /^\w+(\.\w+){1,20}$/.test(text) ? text.split('.') : [];
  const under = (type: Type | undefined, key: string) => {
    const present = type && types.withoutNull(type);
    return present?.kind === 'object' ? types.fieldOf(present, key)?.type : undefined;
  };
  return path.reduce(under, scope.lookup(name)?.type) !== undefined;
}

const SYNTAX_HINT = 'Correct it. docs/expressions.md has the syntax and the functions.';
export const SECRET_HINT = "Put it, as it is, into the request of an 'http', 'connector' or 'tool' step.";

function typeUnder(object: Extract<Type, { kind: 'object' }> | undefined, name: string): Type {
  const field = object && types.fieldOf(object, name);
  if (!field) return object?.rest ?? ANY;
  return field.optional && field.type.kind !== 'any' ? types.nullable(field.type) : field.type;
}

/** The fix for a scalar of the wrong type is in how it is written, and not in a function. */
function literalFix(given: Type, wanted: Type, text: string | undefined): string | undefined {
  const kinds = types.membersOf(wanted).map(({ kind }) => kind);
  if (text === undefined) return kinds.includes('string') && given !== NULL ? 'Quote it, to make it text.' : undefined;
  if (kinds.includes('string') || types.membersOf(wanted).some(types.isTime)) return undefined;
  if (/^(-?[\d.]+|true|false)$/.test(text)) return 'Write it without quotes.';
  return /^(yes|no|on|off)$/i.test(text)
    ? 'Write true or false.'
    : `If it is an expression, write \${{ ${text.trim()} }}.`;
}

/** Asking whether a step has a value does not read what the value says. */
function withoutPresenceTests(reads: string[][], text: string): string[][] {
  const tested = Array.from(
    text.matchAll(/(?<![\w.])(\w+)\s*[!=]=\s*null\b|\bhas\(\s*(\w+)\s*\)/g),
    (test) => test[1] ?? test[2],
  );
  return reads.map((path) => {
    const at = path.length === 1 ? tested.indexOf(path[0]) : -1;
    return at < 0 ? path : [...tested.splice(at, 1).map(String), ''];
  });
}
