import { Checkbox } from '../ui/form.js';
import { useFilter } from '../ui/hooks.js';
import { PageHead } from '../ui/parts.js';
import { Empty, Loaded, LoadMore } from '../ui/states.js';
import { Questions } from './questions.js';
import { RunInbox } from './run-inbox.js';
import { useInbox } from './use-inbox.js';

export function InboxPage() {
  const [runId] = useFilter('run');
  return runId ? <RunInbox runId={runId} /> : <WholeInbox />;
}

function WholeInbox() {
  const { query, questions, signals } = useInbox();
  const [withSignals, setWithSignals] = useFilter('signals');
  const shown = withSignals ? [...questions, ...signals] : questions;
  return (
    <div className="stack narrow">
      <PageHead title="Inbox">
        <Checkbox
          label={`Waits for a signal (${signals.length})`}
          checked={withSignals !== ''}
          onChange={(checked) => setWithSignals(checked ? 'true' : '')}
        />
      </PageHead>
      <Loaded query={query}>
        {() =>
          shown.length > 0 ? (
            <Questions items={shown} />
          ) : (
            <div className="card">
              <Empty
                title={query.hasNextPage ? 'The newest waiting runs need no one' : 'Nothing is waiting for a person'}
              >
                Approvals and questions from runs appear here.
              </Empty>
            </div>
          )
        }
      </Loaded>
      <LoadMore query={query} />
    </div>
  );
}
