export type Fields = Record<string, unknown>;

/** Nothing, if `text` is not JSON. */
export function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Adds a delta's fields to those so far. Text and lists arrive in pieces, and anything else whole. */
export function mergeDelta(into: Fields, delta: object) {
  for (const [key, value] of Object.entries(delta)) {
    const earlier = into[key];
    if (Array.isArray(earlier) && Array.isArray(value)) earlier.push(...value);
    else if (typeof earlier === "string" && typeof value === "string") into[key] = earlier + value;
    else if (value !== null) into[key] = value;
  }
}
