import type { ConnectorRequest } from '../../schemas/calls.js';
import { refusal } from '../tools/failure.js';

const PLACEHOLDER = /\[\[secure(_json)?:([\w.:-]+)\]\]/g;

/** The text to send, with secrets in place of their names. They are read only if the payload names one. */
export async function resolvePayload(
  { payload, secrets }: ConnectorRequest,
  readSecrets: () => Promise<Map<string, string>>,
): Promise<string | undefined> {
  if (!payload || 'text' in payload) return payload?.text;
  if ('template' in payload && payload.template.search(PLACEHOLDER) === -1) return payload.template;

  const stored = await readSecrets();
  const secret = (name: string) => {
    const reference = Object.hasOwn(secrets, name) ? secrets[name] : undefined;
    const value = reference && stored.get(reference);
    if (value === undefined)
      throw refusal('SECRET_NOT_FOUND', `no secure_input step of this run has set the secret '${name}'`);
    return value;
  };
  if ('secret' in payload) return secret(payload.secret);
  return payload.template.replace(PLACEHOLDER, (_, asJson: string | undefined, name: string) =>
    asJson ? JSON.stringify(secret(name)).slice(1, -1) : secret(name),
  );
}
