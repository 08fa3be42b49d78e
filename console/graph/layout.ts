import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import type { GraphEdge, GraphNode } from '../../language/graph.js';

export const NODE = { width: 176, height: 46 };
const LABEL = { characterWidth: 6.5, height: 16, maxLength: 24 };

export interface Drawing {
  nodes: GraphNode[];
  edges: (Omit<GraphEdge, 'kind'> & { kind: GraphEdge['kind'] | 'body' | 'data' })[];
}

export interface Route {
  from: string;
  to: string;
  kind: string;
  label?: string;
  points: Point[];
  labelAt: Point;
}

const shorten = (text: string) => (text.length > LABEL.maxLength ? `${text.slice(0, LABEL.maxLength - 1)}…` : text);

/** Places the steps from top to bottom, and leads the edges around them. */
export function layOut({ nodes, edges }: Drawing) {
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ multigraph: true });
  graph.setGraph({ nodesep: 28, ranksep: 34 });
  // By position, because the library keeps its nodes in a plain object and a step may be called `constructor`.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const boxes = nodes.map((node, index) => {
    const box: NodeLabel = { ...NODE };
    graph.setNode(`n${index}`, box);
    return { node, box };
  });
  const bodies = nodes.flatMap(({ id, parent, isEntry }): Drawing['edges'] =>
    parent !== undefined && isEntry ? [{ from: parent, to: id, kind: 'body', label: 'runs' }] : [],
  );
  const lines = [...edges, ...bodies].flatMap(({ from, to = '', kind, label: text }, index) => {
    const [source, target] = [keys.get(from), keys.get(to)];
    if (!source || !target) return [];
    const label = text && shorten(text);
    const line: EdgeLabel = label
      ? { width: label.length * LABEL.characterWidth, height: LABEL.height, labelpos: 'c' }
      : {};
    graph.setEdge(source, target, line, `e${index}`);
    return [{ from, to, kind, label, line }];
  });
  layout(graph);
  return {
    width: graph.graph().width ?? 0,
    height: graph.graph().height ?? 0,
    places: boxes.map(({ node, box: { x = 0, y = 0 } }) => ({ node, x: x - NODE.width / 2, y: y - NODE.height / 2 })),
    routes: lines.map(({ line: { points = [], x = 0, y = 0 }, ...edge }): Route => ({
      ...edge,
      points,
      labelAt: { x, y },
    })),
  };
}

/** A line through the points, with its corners rounded. */
export function pathThrough(points: Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0) return `M${x},${y}`;
    if (!next) return `L${x},${y}`;
    return `Q${x},${y} ${(x + next.x) / 2},${(y + next.y) / 2}`;
  });
  return parts.join(' ');
}
