import { isSlip } from '../../schemas/suggest.js';

const plain = (word: string) => word.toLowerCase().replace(/[_\- ]/g, '');

/**
 * The candidate that differs from `word` only by case and separators, by one letter, or by two letters swapped.
 * It is stricter than a suggestion, since it is grounds for a refusal: `date` is no near miss of `name`.
 */
export function nearMiss(word: string, candidates: Iterable<string>): string | undefined {
  const a = plain(word);
  return Array.from(candidates).find((candidate) => {
    const b = plain(candidate);
    return a === b || (Math.max(a.length, b.length) >= 3 && isSlip(a, b));
  });
}

const letters = (word: string) => plain(word).split('').sort().join('');

/** A near miss that has the very letters of `word`, and so is hardly another word: `next_page` for `nextPage`, but not `text` for `next`. */
export function respelling(word: string, candidates: string[]): string | undefined {
  const wanted = letters(word);
  const alike = candidates.filter((candidate) => letters(candidate) === wanted);
  return nearMiss(word, alike);
}
