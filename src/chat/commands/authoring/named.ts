import { nounOf } from "../../../catalog/kind.ts";
import { type Card, type Choice, MAX_CHOICES } from "../../../messaging/card.ts";
import { inlineCode, plain, shorten } from "../../../messaging/markdown/escape.ts";
import type { Entry } from "../../../operations/authoring/authoring.ts";
import { nameKey } from "../../../runtime/ids.ts";
import { didYouMean, Problem } from "../../../runtime/problem.ts";
import type { Request } from "../command.ts";

/** A name has at most 64 characters. */
const MOST_WORDS = 36;

const choiceOf = ({ id, kind, name, own, ownerName }: Entry): Choice => ({
  label: `${own ? "" : `${ownerName}/`}${name} (${nounOf(kind)})`,
  value: id,
});

const spellingsOf = ({ id, kind, name, ownerName }: Entry) =>
  [id, ...[name, `${ownerName}/${name}`].flatMap((each) => [each, `${nounOf(kind)} ${each}`])].map(nameKey);

export async function choicesWhere({ chat, asker }: Request, may: (entry: Entry) => boolean): Promise<Choice[]> {
  const choices = (await chat.authoring.list(asker)).filter(may).map(choiceOf);
  return choices.sort((a, b) => a.label.localeCompare(b.label));
}

/** Where a name ends, as in `support bot hr`: after its `first` word if that names something, or else the most that do. */
export async function nameAndRest({ chat, asker }: Request, first: string, rest = ""): Promise<[string, string]> {
  const known = new Set((await chat.authoring.list(asker)).flatMap(spellingsOf));
  const words = rest.split(/\s+/, MOST_WORDS).filter(Boolean);
  const nameOf = (count: number) => [first, ...words.slice(0, count)].join(" ");
  const count = known.has(nameKey(first)) ? 0 : words.findLastIndex((_, at) => known.has(nameKey(nameOf(at + 1)))) + 1;
  return [nameOf(count), rest.replace(new RegExp(`^(\\S+\\s*){${count}}`), "")];
}

/** The resource that a name means, or a picker whose `action` gets the id, and `also` after a space. Those that the asker `may` change come first. */
export async function entryNamed(
  { chat, asker }: Request,
  typed: string,
  may: (entry: Entry) => boolean,
  action: string,
  also?: string,
): Promise<Entry | Card> {
  const entries = await chat.authoring.list(asker);
  const named = entries.filter((entry) => spellingsOf(entry).includes(nameKey(typed)));
  const changeable = named.filter(may);
  const [first = named[0], second] = changeable;
  if (!first) {
    const names = entries.filter(may).map(({ name }) => name);
    throw new Problem(
      `There is nothing named ${inlineCode(shorten(typed, 100))} here. ${plain(didYouMean(typed, names))}`.trim(),
    );
  }
  if (!second) return first;
  const choices = changeable
    .slice(0, MAX_CHOICES)
    .map((entry) => ({ ...choiceOf(entry), value: also ? `${entry.id} ${also}` : entry.id }));
  return { text: "Several have that name.", controls: [{ type: "picker", action, placeholder: "Pick one", choices }] };
}
