import type { ComponentChildren, VNode } from "preact";
import { useEffect } from "preact/hooks";
import { signal } from "@preact/signals";
import { link } from "../state/route";

/** The heading of the page being shown, for the window's title. */
export const pageTitle = signal("");

type HeadingProps = { title: string; trail?: [label: string, href: string][]; badge?: ComponentChildren; about?: ComponentChildren; children?: ComponentChildren };

/** The children are the page's actions. */
export function Heading({ title, trail, badge, about, children }: HeadingProps): VNode {
  useEffect(() => void (pageTitle.value = title), [title]);
  return (
    <header class="heading">
      <div>
        {trail && (
          <p class="trail">
            {trail.map(([label, href]) => (
              <a key={href} href={href}>
                {label}
              </a>
            ))}
          </p>
        )}
        <div class="titled">
          <h1 title={title}>{title}</h1>
          {badge}
        </div>
        {about && <p class="about">{about}</p>}
      </div>
      <div class="actions">{children}</div>
    </header>
  );
}

export function Card({ title, aside, children }: { title: string; aside?: ComponentChildren; children: ComponentChildren }): VNode {
  return (
    <section class="card">
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      <div class="body">{children}</div>
    </section>
  );
}

/** Rows that have no value are left out. */
export function Facts({ rows }: { rows: [label: string, value: ComponentChildren][] }): VNode {
  return (
    <dl class="facts">
      {rows.map(([label, value]) =>
        value ? (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ) : null,
      )}
    </dl>
  );
}

/** Each tab is a page below base, and the one named "" is base itself. */
export function Tabs({ base, current, tabs }: { base: string[]; current: string; tabs: [name: string, label: string][] }): VNode {
  return (
    <nav class="tabs">
      {tabs.map(([name, label]) => (
        <a key={name} href={link(name ? [...base, name] : base)} aria-current={name === current ? "page" : undefined} data-tab={name}>
          {label}
        </a>
      ))}
    </nav>
  );
}
