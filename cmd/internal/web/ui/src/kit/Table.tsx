import type { ComponentChildren, VNode } from "preact";

/** A minor column is dropped on a narrow screen. */
export type Column<T> = { title: string; cell: (row: T) => ComponentChildren; kind?: "main" | "minor" };

export function Table<T>({ rows, columns, id }: { rows: T[]; columns: Column<T>[]; id: (row: T) => string }): VNode {
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, kind }) => (
              <th key={title} scope="col" class={kind}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={id(row)} data-id={id(row)}>
              {columns.map(({ title, cell, kind }) => (
                <td key={title} class={kind}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A row's link, with a line of small print. */
export function Named({ href, name, note }: { href: string; name: string; note?: string | null }): VNode {
  return (
    <a class="named" href={href} title={name}>
      <span>{name}</span>
      {note && note !== name && <small>{note}</small>}
    </a>
  );
}
