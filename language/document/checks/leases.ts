import { leaseSchema } from '../../../schemas/steps/integration.js';
import { parseInteger } from '../../../schemas/steps/parameter.js';
import { literal, usesOf, written, type Draft, type Use } from '../draft.js';
import type { Report } from '../report.js';
import { requireChoice } from './choices.js';

const { action, key, onConflict, ttlMs, waitTimeoutMs, token, generation } = leaseSchema.parameters;

export function checkLeases(draft: Draft): void {
  const leases = usesOf(draft, leaseSchema);
  const keyOf = (lease: Use) => literal(lease, key)?.toLowerCase();
  // An expression, here undefined, may stand for any key or action.
  const released = new Set(leases.filter((lease) => (literal(lease, action) ?? 'release') === 'release').map(keyOf));
  const isReleased = (name?: string) => released.has(name) || released.has(undefined) || (!name && released.size > 0);
  for (const lease of leases) {
    checkLease(lease, draft.report);
    if (literal(lease, action) === 'acquire' && !isReleased(keyOf(lease))) {
      draft.report.add('lease_not_released', lease.place, 'A completed run keeps this lease until it expires');
    }
  }
}

function checkLease(lease: Use, report: Report): void {
  const code = 'invalid_parameter';
  requireChoice(lease, action, report);
  requireChoice(lease, onConflict, report);
  if (!written(lease, key)) report.add(code, lease.place, "A lease needs a 'key'", "Add 'key: <name of the lock>'.");

  for (const parameter of [ttlMs, waitTimeoutMs]) {
    const found = written(lease, parameter);
    if (found === undefined || parseInteger(found.text) === parameter.read(found.text)) continue;
    const range = parameter.range?.join(' to ');
    report.add(code, found.place, `'${found.name}' must be a literal whole number from ${range}`);
  }

  const doing = literal(lease, action);
  for (const proof of [token, generation]) {
    const [name = ''] = proof.names;
    const found = written(lease, proof);
    if (doing === 'acquire' && found) {
      report.add(code, found.keyPlace, `'acquire' gives '${name}', and does not take it`, 'Remove it.');
    } else if ((doing === 'renew' || doing === 'release') && !found) {
      const hint = `Add '${name}: \${steps.<acquiring step>.annotations.lease.${name}}'.`;
      report.add(code, lease.place, `'${doing}' needs '${name}'`, hint);
    }
  }
}
