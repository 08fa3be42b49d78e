import { expect, test } from '@jest/globals';
import { loadWorkflow } from '../../language/document/load.js';
import { graphOf } from '../../language/graph.js';
import { mermaidOf } from '../../language/mermaid.js';

function graph(steps: string) {
  const { plan, issues } = loadWorkflow(`name: w\nsteps: ${steps}`);
  if (!plan) throw new Error(issues[0]?.message);
  return graphOf(plan);
}

// prettier-ignore
test.each([
  ['order, next and the end', '[{ id: a, next: c }, { id: b, next: "" }, { id: c }]', 'a>c b> c>'],
  ['no way past complete branches', '[{ id: a, type: conditional, branches: { true: c, false: b } }, { id: b }, { id: c }]', 'a>c:true a>b:false b>c c>'],
  ['the way past a missing branch', '[{ id: a, type: conditional, branches: { true: c } }, { id: b }, { id: c }]', 'a>c:true a>b b>c c>'],
  ['fallbacks, and an undo outside the flow', '[{ id: a, compensation: u, on_error: { strategy: fallback, fallback_step: b } }, { id: u }, { id: b }]', 'a>b a>b:on error a>u:undo b>'],
  ['a body in sequence', '[{ id: a, type: foreach, children: [{ id: b }, { id: c }] }]', 'a> b>c c>'],
  ['parallel children side by side', '[{ id: a, type: parallel, children: [{ id: b }, { id: c }] }]', 'a> b> c>'],
])('a graph shows %s', (_title, steps, expected) => {
  const edges = graph(steps).edges.map(({ from, to = '', label }) => `${from}>${to}${label ? `:${label}` : ''}`);
  expect(edges.join(' ')).toBe(expected);
});

test('Mermaid labels stay text', () => {
  const steps = [
    { id: 'end', type: 'switch', branches: { '"| x': 'end', _default: 'each' } },
    {
      id: 'each',
      display_name: 'direction TB',
      type: 'foreach',
      children: [{ id: 'is_ok', display_name: '<b>"]\n%%`**Ünï**' }],
    },
  ];
  expect(mermaidOf(graph(JSON.stringify(steps))).split('\n')).toEqual([
    'flowchart TD',
    '  begin((start))',
    '  n0{{"end<br>switch"}}',
    '  subgraph n1["direction#32;TB · foreach"]',
    '    n2["#60;b#62;#34;#93; #37;#37;#96;#42;#42;Ünï#42;#42;<br>llm_call"]',
    '  end',
    '  done((done))',
    '  begin --> n0',
    '  n0 -->|"#34;#124; x"| n0',
    '  n0 -->|"_default"| n1',
    '  n1 --> done',
  ]);
});
