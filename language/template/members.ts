import { didYouMean } from '../../schemas/suggest.js';
import { excerpt } from '../text.js';
import { TemplateRenderError } from './errors.js';
import { checkArraySize, type WorkMeter } from './limits.js';
import { checkWritable, describe, isContainer, toText, toWholeNumber, type Value } from './value.js';

/** The member or item, or undefined if there is none. */
export function findMember(target: Value, key: Value, meter: WorkMeter): Value | undefined {
  if (target instanceof Map) return target.get(memberName(key, meter));
  if (key === 'size' && (typeof target === 'string' || Array.isArray(target))) return BigInt(target.length);
  return Array.isArray(target) && typeof key !== 'string' ? target.at(toWholeNumber(key, 'an index')) : undefined;
}

export function missingMember(target: Value, key: Value): TemplateRenderError {
  if (typeof key !== 'string') {
    const size = Array.isArray(target) ? ` of size ${target.length}` : '';
    return new TemplateRenderError(`there is no item ${describe(key)} in ${describe(target)}${size}`);
  }
  const hint = target instanceof Map && key.length < 100 ? didYouMean(key, target.keys()) : undefined;
  return new TemplateRenderError(`${describe(target)} has no member ${excerpt(key)}${hint ? `. ${hint}` : ''}`);
}

export function storeMember(target: Value, key: Value, value: Value, meter: WorkMeter): void {
  if (!isContainer(target)) throw new TemplateRenderError(`cannot set a member of ${describe(target)}`);
  checkWritable(target);
  if (target instanceof Map) {
    target.set(memberName(key, meter), value);
    return;
  }
  const written = toWholeNumber(key, 'an index');
  const index = written < 0 ? target.length + written : written;
  if (index < 0 || index > target.length) throw missingMember(target, key);
  checkArraySize(index + 1);
  target[index] = value;
}

function memberName(key: Value, meter: WorkMeter): string {
  if (key === null || isContainer(key)) throw new TemplateRenderError(`${describe(key)} cannot be a key`);
  return meter.scan(toText(key, meter));
}
