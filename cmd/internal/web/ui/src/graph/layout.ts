import { Graph, layout } from "@dagrejs/dagre";

export type Point = { x: number; y: number };
export type Shape = { id: string; dependsOn: string[] };
type Tie = { from: string; to: string };
export type Drawing = { width: number; height: number; corners: Map<string, Point>; edges: (Tie & { path: string })[] };
/** Where the nodes are, and the points at which a tie crosses the columns between its ends. */
type Placement = { corners: Map<string, Point>; crossings: (tie: Tie) => Point[] };
type Lineage = { depth: number; ancestors: Set<string> };

export const node = { width: 208, height: 76 };
const gap = { x: 56, y: 16 };
const margin = 24;

/** With more ties than this, those that follow from others are left out. */
const allTiesMax = 64;
/** Routing costs a hidden node for each column that a tie spans. Past this many it is slow, and no clearer. */
const routedStepsMax = 200;

function curve(points: Point[]): string {
  const step = (to: Point, from?: Point): string => (from ? `C${(from.x + to.x) / 2},${from.y} ${(from.x + to.x) / 2},${to.y} ${to.x},${to.y}` : `M${to.x},${to.y}`);
  return points.map((point, i) => step(point, points[i - 1])).join("");
}

/** A subtask's depth is the length of the longest chain before it. Its ancestors here are those beyond its own dependencies. */
function lineages(before: Map<string, string[]>): (id: string) => Lineage {
  const known = new Map<string, Lineage>();
  const lineage = (id: string): Lineage => {
    let found = known.get(id);
    if (!found) {
      const parents = (before.get(id) ?? []).toSorted((a, b) => lineage(b).depth - lineage(a).depth);
      const ancestors = new Set<string>();
      for (const parent of parents) {
        if (!ancestors.has(parent)) {
          [...(before.get(parent) ?? []), ...lineage(parent).ancestors].forEach((ancestor) => ancestors.add(ancestor));
        }
      }
      found = { depth: parents[0] ? lineage(parents[0]).depth + 1 : 0, ancestors };
      known.set(id, found);
    }
    return found;
  };
  return lineage;
}

function routed(ids: string[], ties: Tie[]): Placement {
  // The library keeps nodes in plain objects, where a name such as "constructor" is taken.
  const graph = new Graph().setGraph({ rankdir: "LR", nodesep: gap.y, edgesep: 8, ranksep: gap.x, marginx: margin, marginy: margin });
  ids.forEach((id) => graph.setNode(`#${id}`, { ...node }));
  ties.forEach(({ from, to }) => graph.setEdge(`#${from}`, `#${to}`, {}));
  layout(graph);
  const corner = ({ x, y }: Point): Point => ({ x: x - node.width / 2, y: y - node.height / 2 });
  return {
    corners: new Map(ids.map((id) => [id, corner(graph.node(`#${id}`) as Point)])),
    // Every second bend is in a column of nodes.
    crossings: ({ from, to }) => (graph.edge(`#${from}`, `#${to}`) as { points: Point[] }).points.slice(2, -2).filter((_, i) => i % 2 === 0),
  };
}

/** Stacks each column from the top, in the order of what its subtasks depend on. */
function stacked(ids: string[], before: Map<string, string[]>, depth: (id: string) => number): Placement {
  const corners = new Map<string, Point>();
  const columns: string[][] = [];
  ids.forEach((id) => (columns[depth(id)] ??= []).push(id));
  const level = (id: string): number => (before.get(id) ?? []).reduce((sum, parent, _, all) => sum + (corners.get(parent)?.y ?? 0) / all.length, 0);
  columns.forEach((column, x) => {
    column.sort((a, b) => level(a) - level(b)).forEach((id, y) => corners.set(id, { x: margin + x * (node.width + gap.x), y: margin + y * (node.height + gap.y) }));
  });
  return { corners, crossings: () => [] };
}

/** Lays dependencies out from left to right, with the subtasks that have no tie at all in a grid below. */
export function draw(shapes: Shape[]): Drawing {
  const before = new Map(shapes.map((shape) => [shape.id, shape.dependsOn]));
  const lineage = lineages(before);
  const depth = (id: string): number => lineage(id).depth;
  const all = shapes.flatMap(({ id, dependsOn }) => dependsOn.map((from) => ({ from, to: id })));
  const ties = all.length > allTiesMax ? all.filter(({ from, to }) => !lineage(to).ancestors.has(from)) : all;
  const tied = new Set(ties.flatMap(({ from, to }) => [from, to]));
  const ids = [...before.keys()].sort(new Intl.Collator("en", { numeric: true }).compare);
  const joined = ids.filter((id) => tied.has(id));
  const steps = ties.reduce((sum, { from, to }) => sum + depth(to) - depth(from), 0);
  const { corners, crossings } = steps > 0 && steps <= routedStepsMax ? routed(joined, ties) : stacked(joined, before, depth);

  const loose = ids.filter((id) => !tied.has(id));
  const top = Math.max(margin, ...[...corners.values()].map(({ y }) => y + node.height + gap.y));
  const columns = Math.min(7, Math.max(3, Math.ceil(Math.sqrt(loose.length))));
  loose.forEach((id, i) => corners.set(id, { x: margin + (i % columns) * (node.width + gap.y), y: top + Math.floor(i / columns) * (node.height + gap.y) }));

  const side = (id: string, across: number): Point => ({ x: (corners.get(id)?.x ?? 0) + across, y: (corners.get(id)?.y ?? 0) + node.height / 2 });
  const edges = ties.map((tie) => {
    const level = crossings(tie).flatMap(({ x, y }) => [{ x: x - node.width / 2, y }, { x: x + node.width / 2, y }]);
    return { ...tie, path: curve([side(tie.from, node.width), ...level, side(tie.to, -2)]) };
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
