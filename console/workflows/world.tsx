import type { WorldName } from '../../schemas/catalog.js';

export const World = ({ world, shadowed }: { world: WorldName; shadowed: boolean }) => (
  <>
    <span className="tag">{world}</span>{' '}
    {shadowed && (
      <span className="tag waiting" title="Your private workflow of this name is found first.">
        shadowed
      </span>
    )}
  </>
);
