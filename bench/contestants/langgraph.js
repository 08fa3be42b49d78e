import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { Annotation, END, Send, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { call, CALLS, countWhole, INPUT, prompts, PURE_STEPS, stream } from '../work.js';

// Each branch of a fan-out listens to one signal.
setMaxListeners(0);

export async function open({ url, postgresUrl }) {
  const checkpointer = PostgresSaver.fromConnString(postgresUrl);
  await checkpointer.setup();

  function chain(length, step, text) {
    const names = Array.from({ length }, (_, index) => `s${index}`);
    const graph = new StateGraph(Annotation.Root({ text: Annotation() }))
      .addSequence(names.map((name) => [name, async (state) => ({ text: await step(state.text) })]))
      .addEdge(START, names[0])
      .addEdge(names.at(-1), END)
      .compile({ checkpointer });
    const options = { durability: 'sync', recursionLimit: length + 1 };
    return async () => (await graph.invoke({ text }, { ...options, configurable: { thread_id: randomUUID() } })).text;
  }

  const answers = Annotation({ reducer: (all, more) => all.concat(more), default: () => [] });
  const fanOut = new StateGraph(Annotation.Root({ prompts: Annotation(), answers }))
    .addNode('ask', async ({ prompt }) => ({ answers: [await stream(url, prompt)] }))
    .addConditionalEdges(START, (state) => state.prompts.map((prompt) => new Send('ask', { prompt })))
    .compile({ checkpointer });
  const options = () => ({ durability: 'sync', configurable: { thread_id: randomUUID() } });

  return {
    streams: async () => countWhole((await fanOut.invoke({ prompts: prompts() }, options())).answers),
    posts: chain(CALLS, (text) => call(url, 'POST', text), INPUT),
    pure: chain(PURE_STEPS, (text) => `${Number(text) + 1}`, '0'),
  };
}
