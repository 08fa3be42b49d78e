import { createHash } from 'node:crypto';
import { CallError, type CallFailure } from '../../schemas/calls.js';
import type { CallContext } from '../call-context.js';
import { failureOf, notFound, refusal } from './failure.js';
import type { Tool, ToolSet } from './tool.js';

/** Model providers take names of up to this many letters, digits, `_` and `-`. */
const LONGEST_NAME = 64;

export interface Registered {
  tool: Tool;
  set: ToolSet;
  /** Names this tool and no other, in a form that model providers accept. */
  fullName: string;
}

export interface ToolSets {
  /** Their tools own their plain names. */
  builtin: ToolSet[];
  configured: ToolSet[];
}

export const sameName = (a: string | undefined, b: string) => a?.toLowerCase() === b.trim().toLowerCase();
const plain = (name: string) => name.replace(/[^\w-]/g, '_');

export function offeredName(name: string): string {
  if (name.length <= LONGEST_NAME && name === plain(name)) return name;
  const digest = createHash('sha256').update(name).digest('hex').slice(0, 8);
  return `${plain(name).slice(0, LONGEST_NAME - digest.length - 1)}_${digest}`;
}

/** The tools as one call sees them. A set is listed at most once, and only if a name may be in it. */
export class ToolRegistry {
  readonly #listings = new Map<ToolSet, Promise<Registered[]>>();
  readonly #problems = new Map<ToolSet, CallFailure>();

  constructor(
    private readonly sets: ToolSets,
    private readonly context: CallContext,
  ) {}

  /** Whether a set that was needed could not be listed. */
  get hasProblems(): boolean {
    return this.#problems.size > 0;
  }

  /** Throws if tools that may be missing, of the set `name` or else of any, are on a server that is counted on. */
  requireServersUp(stepWaits: boolean, name?: string): void {
    const awaited = [...this.#problems]
      .filter(([set]) => name === undefined || sameName(set.name, name))
      .map(([, fault]) => fault)
      .filter(({ retryForMs = 0 }) => stepWaits || retryForMs > 0);
    if (awaited.length > 0) throw unavailable('tools cannot be listed', awaited);
  }

  of(set: ToolSet): Promise<Registered[]> {
    return this.#list([set]);
  }

  inSet(name: string): Promise<Registered[]> {
    return this.#list([...this.sets.builtin, ...this.sets.configured].filter((set) => sameName(set.name, name)));
  }

  async named(name: string): Promise<Registered[]> {
    const builtin = (await this.#list(this.sets.builtin)).filter((entry) => answersTo(entry, name));
    return builtin.length > 0 ? builtin : this.configured(name);
  }

  async configured(name: string): Promise<Registered[]> {
    const owners = this.#owners(name);
    const found = (await this.#list(owners.length > 0 ? owners : this.sets.configured)).filter((entry) =>
      answersTo(entry, name),
    );
    const exact = found.filter(({ fullName }) => fullName === name);
    return exact.length > 0 ? exact : found;
  }

  /** The one tool among those found for a name, or the reason that there is not exactly one. */
  async only(name: string, found: Registered[]): Promise<Registered> {
    if (found.length > 1) {
      const choices = found.map(({ fullName }) => fullName).join(' or ');
      throw refusal('TOOL_AMBIGUOUS', `several tools are named '${name}'; write ${choices}`);
    }
    if (found[0]) return found[0];
    if (this.hasProblems) throw unavailable('the tool cannot be looked up', [...this.#problems.values()]);
    const known = (await this.#list([...this.#listings.keys()])).flatMap(({ tool, fullName }) => [tool.name, fullName]);
    throw notFound('TOOL_NOT_FOUND', `no tool is named '${name}'`, name, known);
  }

  #owners(name: string): ToolSet[] {
    const wanted = plain(name.trim()).toLowerCase();
    return this.sets.configured.filter((set) => wanted.startsWith(`${plain(set.name ?? '').toLowerCase()}__`));
  }

  async #list(sets: ToolSet[]): Promise<Registered[]> {
    const listings = sets.map((set) => {
      const listing = this.#listings.get(set) ?? this.#read(set);
      this.#listings.set(set, listing);
      return listing;
    });
    return (await Promise.all(listings)).flat();
  }

  async #read(set: ToolSet): Promise<Registered[]> {
    const prefix = this.sets.builtin.includes(set) ? '' : `${set.name}__`;
    try {
      return (await set.list(this.context)).map((tool) => ({ tool, set, fullName: offeredName(prefix + tool.name) }));
    } catch (error) {
      this.#problems.set(set, { ...failureOf(error, { code: 'TOOL_UNAVAILABLE' }), retryForMs: set.retryForMs });
      return [];
    }
  }
}

function unavailable(what: string, faults: CallFailure[]): CallError {
  const { passing, retryForMs } = faults.find((fault) => fault.passing) ?? ({} as Partial<CallFailure>);
  const message = `${what}: ${faults.map((fault) => fault.message).join('; ')}`;
  return new CallError({ code: 'TOOL_UNAVAILABLE', message, passing, retryForMs });
}

export function answersTo({ tool, set, fullName }: Registered, name: string): boolean {
  return [fullName, tool.name, set.name && `${set.name}__${tool.name}`].some((spelling) => sameName(spelling, name));
}
