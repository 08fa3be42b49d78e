// Carries the news of changed runs between processes. Readers also poll, so news that is lost only comes later.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import type { Changes } from './changes.js';
import { connectionSettings } from './postgres.js';

const CHANNEL = 'fermata_changes';
const RECONNECT_MS = 500;
/** A notification holds 8,000 bytes. */
const LONGEST_NOTE_BYTES = 7000;

/** Gives the function that ends the relay. */
export async function relayChanges(url: string, changes: Changes): Promise<() => Promise<void>> {
  const self = randomUUID();
  const unsent = new Set<string>();
  const closing = new AbortController();
  let listener: pg.Client | undefined;
  let isSending = false;

  function hear({ payload = '' }: pg.Notification): void {
    const [sender, runId] = [payload.slice(0, self.length), payload.slice(self.length)];
    if (sender !== self) changes.wake(runId);
  }

  async function listen(): Promise<void> {
    const client = new pg.Client(connectionSettings(url)).on('error', () => {}).on('notification', hear);
    try {
      await client.connect();
      await client.query(`listen ${CHANNEL}`);
      closing.signal.throwIfAborted();
      listener = client.once('end', listenLater);
    } catch {
      await client.end();
      listenLater();
    }
  }

  function listenLater(): void {
    listener = undefined;
    sleep(RECONNECT_MS, undefined, { signal: closing.signal }).then(listen, () => {});
  }

  /** One statement at a time, so a busy process sends few, each for many runs. */
  async function send(): Promise<void> {
    isSending = true;
    while (unsent.size > 0) {
      const notes = [...unsent].map((runId) => self + runId);
      unsent.clear();
      const sendable = notes.filter((note) => Buffer.byteLength(note) <= LONGEST_NOTE_BYTES && !note.includes('\0'));
      const statement = 'select pg_notify($1, note) from unnest($2::text[]) note';
      await listener?.query(statement, [CHANNEL, sendable]).catch(() => {});
    }
    isSending = false;
  }

  changes.on('changed', (runIds) => {
    for (const runId of runIds) unsent.add(runId);
    if (!isSending) void send();
  });
  await listen();
  return async () => {
    closing.abort();
    await listener?.end();
  };
}
