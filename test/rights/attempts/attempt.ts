// How one of the table's operations is tried.
import { ABROAD } from "../cast.ts";

export interface Attempt {
  /** The end of the name of the tier's resource that it is tried on. With it, `hid` is checked against a misspelling. */
  on?: string;
  /** Sets the scene. What it returns joins the cell. */
  given?(cell): Promise<object>;
  /** Gives the last reply. A cell has the stage, `who`, `tier` and `name`. */
  act(cell): Promise<{ text: string }>;
  /** Whether it had its effect. The cell now has the reply's `text`, and what is stored `before` and `after`. */
  done(cell): boolean;
  /** One person's success would spoil or hide another's. */
  alone?: boolean;
  /** Where there is no name to misspell, the reply for something that does not exist. */
  missing?: RegExp;
  /** What `no` reads like, if not like the usual refusals. */
  refusal?: RegExp;
}

export const misspelled = (name) => `${name}x`;

export const orgOf = (who) => (ABROAD.includes(who) ? "globex" : "acme");
export const orgIn = ({ orgs }, name) => orgs.find((org) => org.name === name);
export const personIn = ({ people }, chat, who) => people.find(({ accounts }) => accounts.includes(chat.account(who)));
export const resourceIn = ({ resources }, { name, tier, who }) =>
  resources.find((each) => each.name === name && (tier !== "own" || each.ownerName === who));
export const saying =
  (words, ...buttons) =>
  ({ go, who, name }) =>
    go(who, words.replace("NAME", name), ...buttons);
export const pressing =
  (button) =>
  ({ press, who, card }) =>
    press(who, card, button);
export const shows = (words, part) => ({ act: saying(words), done: ({ text }) => text.includes(part) });
