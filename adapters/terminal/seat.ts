import type { Mention, Place } from "../../src/messaging/port.ts";

export interface Org {
  name: string;
  people: string[];
}

/** Who is typing, and where. */
export interface Seat {
  org: string;
  person: string;
  direct: boolean;
}

const PREFIX = "terminal:";
const DM = `${PREFIX}@`;

export const idOf = (name: string): string => PREFIX + name;
export const nameOf = (id: string): string => id.slice(PREFIX.length);
export const dmOf = (account: string): string => DM + nameOf(account);

/** The account whose DM this is, if it is one. */
export const ownerOf = (channel: string): string | undefined =>
  channel.startsWith(DM) ? idOf(channel.slice(DM.length)) : undefined;

export function placeOf({ org, person, direct }: Seat): Place {
  return { space: idOf(org), channel: direct ? dmOf(idOf(person)) : idOf(`${org}-general`), direct };
}

/** `@bob` and `#acme-general`. */
export function mentionsIn(text: string): Mention[] | undefined {
  const words = text.match(/(?<!\S)(@[\p{L}\d_.-]*[\p{L}\d]|#[\w-]+-general\b)/gu);
  return words?.map((word) => ({ id: idOf(word.slice(1)), text: word }));
}

/** The org and the person that stand in where the manifests name none. */
export const NEWCOMER = { org: "default", person: "you" };

export function seatIn(org: Org | undefined): Seat {
  return { org: org?.name ?? NEWCOMER.org, person: org?.people[0] ?? NEWCOMER.person, direct: false };
}
