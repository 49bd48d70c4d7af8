import { Problem } from "../../../runtime/problem.ts";
import { isRecord } from "../../../runtime/record.ts";

/** Rows that each bring their own keys make a grid that grows with the square of their number. */
const MOST_CELLS = 5_000_000;

/** Objects as rows under a header of all their keys. Lists are taken as rows already, the first being the header. */
export function gridOf(data: unknown, columns?: string[]): unknown[][] {
  if (Array.isArray(data) && data.every(Array.isArray)) return columns ? [columns, ...data] : data;
  if (!Array.isArray(data) || !data.every(isRecord)) throw new Problem("a table needs a list of objects, or of lists");
  const header = columns ?? [...new Set(data.flatMap(Object.keys))];
  if (header.length * data.length > MOST_CELLS) throw new Problem(`it would have more than ${MOST_CELLS} cells`);
  return [header, ...data.map((row) => header.map((name) => (Object.hasOwn(row, name) ? row[name] : null)))];
}

/** Rows as objects, keyed by the first row. No cell that holds anything is dropped. */
export function recordsOf([header = [], ...rows]: string[][]): Record<string, string>[] {
  const columns = [...header.entries()].filter(([, name]) => name);
  const repeated = columns.find(([at, name]) => header.indexOf(name) < at);
  if (repeated) throw new Problem(`two columns are named "${repeated[1]}"`);
  if (columns.length * rows.length > MOST_CELLS) throw new Problem(`it has more than ${MOST_CELLS} cells`);
  return rows.map((cells, row) => {
    const stray = cells.findIndex((cell, at) => cell && !header[at]);
    if (stray >= 0) throw new Problem(`row ${row + 2} has a value in column ${stray + 1}, which has no name`);
    return Object.fromEntries(columns.map(([at, name]) => [name, cells[at] ?? ""]));
  });
}
