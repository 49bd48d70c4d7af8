/** The value that `share` of the others lie below. */
export const quantile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share + 0.5)] ?? Number.NaN;

export const median = (values: number[]): number => quantile(values, 0.5);
