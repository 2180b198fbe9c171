import type { VNode } from "preact";

const strokes = {
  home: "M2.5 7.5 8 2.5l5.5 5v6h-3.75V9.5h-3.5v4H2.5z",
  graph: "M1.5 6.25H5v3.5H1.5zM11 2h3.5v3.5H11zM11 10.5h3.5V14H11zM5 8h3M11 3.75H8v8.5h3",
  task: "M2.5 2.5h11v11h-11zM5.25 8.25l2 2 3.5-4.25",
  pair: "M1.5 3h13v10h-13zM8 3v10M3.5 6.5 5 8 3.5 9.5M10 6.5 11.5 8 10 9.5",
  terminal: "M1.5 3h13v10h-13zM4.25 6l2 2-2 2M8 10.25h3.5",
  agent: "M3 5.5h10v8H3zM8 5.5v-3M6 8.75v1.25M10 8.75v1.25M1 8.5v2M15 8.5v2",
  bus: "M2 9.5 4 3h8l2 6.5V13H2zM2 9.5h3.5l.75 1.5h3.5l.75-1.5H14",
  journal: "M5.5 4h8M5.5 8h8M5.5 12h8M2.5 4h.01M2.5 8h.01M2.5 12h.01",
  check: "M3.5 8.5l3 3 6-7",
  cross: "M4 4l8 8M12 4l-8 8",
  left: "M10 3.5 5.5 8l4.5 4.5",
  right: "M6 3.5 10.5 8 6 12.5",
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  copy: "M5.5 5.5h8v8h-8zM10.5 3.5v-1h-8v8h1",
  warning: "M8 2.25l6.5 11.25h-13zM8 6.5v3M8 11.5v.01",
};

export type IconName = keyof typeof strokes;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={strokes[name]} />
    </svg>
  );
}
