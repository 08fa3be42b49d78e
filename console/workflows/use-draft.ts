import { useState } from 'react';
import { useMe } from '../api/me.js';

export interface Draft {
  yaml: string;
  /** The revision that the editing began from. */
  baseRevisionId?: string;
}

/** Unsaved text. The tab keeps it, so that it outlasts a visit to another page, a reload and an expired login. */
export function useDraft(entryId: string) {
  const me = useMe().data;
  const item = `fermata.draft.${JSON.stringify([me?.scope, me?.subject, entryId])}`;
  const [draft, setDraft] = useState(() => {
    const kept = sessionStorage.getItem(item);
    return kept === null ? undefined : (JSON.parse(kept) as Draft);
  });
  function keep(next: Draft | undefined) {
    setDraft(next);
    sessionStorage.removeItem(item);
    try {
      if (next) sessionStorage.setItem(item, JSON.stringify(next));
    } catch {
      // With the storage full, the text lasts as long as the page.
    }
  }
  return [draft, keep] as const;
}
