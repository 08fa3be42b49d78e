import { tryParseJson, type JsonNode } from '../../language/json/parse.js';
import type { JsonTree } from '../../language/json/print.js';
import { isBlank } from '../../language/text.js';
import type { Source, Sources } from '../../language/typed/resolve.js';
import { roughLength, text, ValueError } from '../../language/typed/values.js';
import type { SourceRef } from '../../schemas/typed.js';
import type { Effects } from '../effects.js';
import { fail, overLimit, StepError } from '../outcome.js';
import type { Run } from '../scope.js';
import type { Value } from '../state.js';
import { read } from '../variables.js';

/** Computes a value from a step's ValueRefs. One that cannot be had fails the step. */
export function evaluate(effects: Effects, compute: (sources: Sources) => JsonTree): JsonTree {
  try {
    const value = compute((ref) => sourceOf(effects, ref));
    const limit = effects.state.start.limits.max_value_bytes;
    if (roughLength(value) > limit) throw new StepError(overLimit('the value', 'max_value_bytes', limit));
    return value;
  } catch (error) {
    if (!(error instanceof ValueError)) throw error;
    throw new StepError(fail('VALUE_ERROR', error.message, { final: true }));
  }
}

function sourceOf({ scope, attempt }: Effects, ref: SourceRef): Source {
  const { run } = scope;
  switch (ref.ref) {
    case 'prev':
      return fromValue(run, attempt.input, 'prev');
    case 'input':
      return runInput(run);
    case 'last_run': {
      const { lastRun } = run.state.start;
      if (!lastRun) return { absent: "this run has no last run to read; give the 'last_run' ref a 'default'" };
      if (ref.path[0] === 'id') return { value: text(lastRun.runId) };
      return fromValue(run, lastRun.output, 'last_run');
    }
    case 'step': {
      const result = scope.variables.find(({ results }) => results.has(ref.id))?.results.get(ref.id);
      if (result && result.error === undefined) return fromValue(run, result.output, ref.id);
      return { absent: `step '${ref.id}' ${result ? 'failed' : 'has not run'}, and the ref to it has no 'default'` };
    }
  }
}

function fromValue(run: Run, content: Omit<Value, 'id'>, name: string): Source {
  const value = content as Value;
  const written = read(value, name);
  if (!value.json) return { value: text(written), isPlainText: !value.isExact };
  const tree = parsed(run, value);
  if (!tree) throw new ValueError(`'${name}' is nested too deeply to be read`);
  return { value: tree };
}

/** A command line or a webhook can only give text, so text that spells an object or an array counts as one. */
function runInput(run: Run): Source {
  const { input, plan } = run.state;
  const declared = plan.inputSchema?.type;
  if (!input || (isBlank(input.text) && declared !== 'string'))
    return { value: { kind: 'object', members: new Map() } };
  const tree = input.json || declared === 'string' ? undefined : parsed(run, input);
  const counts = tree && (declared !== undefined || tree.kind === 'object' || tree.kind === 'array');
  return counts ? { value: tree } : fromValue(run, input, 'input');
}

function parsed(run: Run, value: Value): JsonNode | undefined {
  if (!run.parsed.has(value)) run.parsed.set(value, tryParseJson(value.text) ?? null);
  return run.parsed.get(value) ?? undefined;
}
