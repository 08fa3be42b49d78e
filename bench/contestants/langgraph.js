import { randomUUID } from 'node:crypto';
import { Annotation, END, START, StateGraph } from '@langchain/langgraph';
import { PostgresSaver } from '@langchain/langgraph-checkpoint-postgres';
import { call, CALLS, INPUT, PURE_STEPS } from '../work.js';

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

  return {
    posts: chain(CALLS, (text) => call(url, 'POST', text), INPUT),
    pure: chain(PURE_STEPS, (text) => `${Number(text) + 1}`, '0'),
  };
}
