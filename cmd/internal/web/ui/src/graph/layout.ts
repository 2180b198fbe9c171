import { Graph, layout } from "@dagrejs/dagre";

export type Point = { x: number; y: number };
export type Shape = { id: string; dependsOn: string[] };
export type Drawing = { width: number; height: number; corners: Map<string, Point>; edges: { from: string; to: string; path: string }[] };

export const node = { width: 208, height: 76 };
const gap = { x: 56, y: 16 };
const margin = 24;

/** Each dependency that skips columns costs the layout a hidden node in each. Past this many, it would take seconds. */
const routedStepsMax = 1500;

function curve(points: Point[]): string {
  const step = (to: Point, from?: Point): string => (from ? `C${(from.x + to.x) / 2},${from.y} ${(from.x + to.x) / 2},${to.y} ${to.x},${to.y}` : `M${to.x},${to.y}`);
  return points.map((point, i) => step(point, points[i - 1])).join("");
}

/** A subtask's depth is the length of the longest chain of dependencies before it. */
function depths(shapes: Shape[]): (id: string) => number {
  const before = new Map(shapes.map((shape) => [shape.id, shape.dependsOn]));
  const known = new Map<string, number>();
  const depth = (id: string): number => known.get(id) ?? known.set(id, Math.max(-1, ...(before.get(id) ?? []).map(depth)) + 1).get(id) ?? 0;
  return depth;
}

/** Lays dependencies out from left to right, with the subtasks that have no tie at all in a grid below. */
export function draw(shapes: Shape[]): Drawing {
  const ties = shapes.flatMap(({ id, dependsOn }) => dependsOn.map((from) => ({ from, to: id })));
  const tied = new Set(ties.flatMap(({ from, to }) => [from, to]));
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: gap.y, edgesep: 8, ranksep: gap.x, marginx: margin, marginy: margin, ranker: "tight-tree" });
  shapes.filter(({ id }) => tied.has(id)).forEach(({ id }) => graph.setNode(`#${id}`, { ...node }));

  // The shortest ties are routed round the nodes, and one for each subtask keeps it in its column. The others are drawn straight.
  const depth = depths(shapes);
  const length = (tie: (typeof ties)[number]): number => depth(tie.to) - depth(tie.from);
  const placed = new Set<string>();
  let steps = 0;
  for (const tie of ties.toSorted((a, b) => length(a) - length(b))) {
    steps += length(tie);
    if (steps <= routedStepsMax || !placed.has(tie.to)) {
      placed.add(tie.to);
      graph.setEdge(`#${tie.from}`, `#${tie.to}`, {});
    }
  }
  if (tied.size > 0) {
    layout(graph);
  }

  const corners = new Map<string, Point>();
  for (const id of tied) {
    const { x, y } = graph.node(`#${id}`) as Point;
    corners.set(id, { x: x - node.width / 2, y: y - node.height / 2 });
  }
  const loose = shapes.filter(({ id }) => !tied.has(id));
  const top = Math.max(margin, ...[...corners.values()].map(({ y }) => y + node.height + gap.y));
  const columns = Math.max(3, Math.ceil(Math.sqrt(loose.length / 2)));
  loose.forEach(({ id }, i) => corners.set(id, { x: margin + (i % columns) * (node.width + gap.y), y: top + Math.floor(i / columns) * (node.height + gap.y) }));

  const side = (id: string, across: number): Point => ({ x: (corners.get(id)?.x ?? 0) + across, y: (corners.get(id)?.y ?? 0) + node.height / 2 });
  const edges = ties.map(({ from, to }) => {
    // Every second bend is in a column of nodes, which the line crosses level.
    const bends = ((graph.edge(`#${from}`, `#${to}`) as { points?: Point[] } | undefined)?.points ?? []).slice(2, -2).filter((_, i) => i % 2 === 0);
    const crossings = bends.flatMap(({ x, y }) => [{ x: x - node.width / 2, y }, { x: x + node.width / 2, y }]);
    return { from, to, path: curve([side(from, node.width), ...crossings, side(to, -2)]) };
  });
  const far = (axis: keyof Point): number => Math.max(0, ...[...corners.values()].map((corner) => corner[axis])) + margin;
  return { width: far("x") + node.width, height: far("y") + node.height, corners, edges };
}

/** A line between two subtasks that would write the same files. */
export function clashPath({ corners }: Drawing, one: string, other: string): string {
  const [a, b] = [corners.get(one), corners.get(other)];
  if (!a || !b) {
    return "";
  }
  const [ay, by] = [a.y + node.height / 2, b.y + node.height / 2];
  return a.x === b.x ? `M${a.x},${ay}C${a.x - margin},${ay} ${a.x - margin},${by} ${a.x},${by}` : `M${a.x + node.width / 2},${ay}L${b.x + node.width / 2},${by}`;
}
