import { audience, principalIn } from "../../catalog/visibility.ts";
import type { Directory } from "../../identity/directory.ts";
import type { Org } from "../../identity/org.ts";
import { ROLES } from "../../identity/person.ts";
import { EVERYONE, principalsOf } from "../../identity/principals.ts";
import { inlineCode, plain } from "../../messaging/markdown/escape.ts";
import { nameKey } from "../../runtime/ids.ts";
import { Problem } from "../../runtime/problem.ts";
import { rosterOf } from "../apply/names.ts";
import { wordFor } from "../export/orgs.ts";

/** Who is to get a resource. */
export interface Readership {
  audiences: string[];
  market: boolean;
}

const MARKET = "market";
const MOST_WORDS = 25;

/** Whether everyone in the audience `wanted` is sure to be in one of those `given`. */
export function covers(org: Org, given: string[], wanted: string): boolean {
  const principal = principalIn(wanted);
  const role = ROLES.find((each) => principal === `role:${each}`) ?? "member";
  return principalsOf(org, { role, platformIds: [principal] }).some((held) => given.includes(audience(org._id, held)));
}

/** The audiences `given`, and as many of those `wanted` as they do not cover. */
export function widened(org: Org, given: string[], wanted: string[]): string[] {
  const all = [...new Set([...given, ...wanted.filter((each) => !covers(org, given, each))])];
  const everyone = audience(org._id, EVERYONE);
  return all.includes(everyone) ? [everyone] : all;
}

/** What `org`, `market`, or a list of groups, roles and people stands for. The Market takes in the publisher's org. */
export async function readershipNamed(directory: Directory, org: Org, typed: string): Promise<Readership> {
  const roster = rosterOf([org], await directory.peopleIn([org._id]));
  const groups = org.groups.map(({ name }) => nameKey(name));
  const words = typed
    .split(/[,;]/)
    .map((part) =>
      part
        .trim()
        .replace(/^(with|to)\s+/i, "")
        .replace(/^the\s+(?=(org|market)$)/i, ""),
    )
    .flatMap((part) => ([...groups, nameKey(org.name)].includes(nameKey(part)) ? part : part.split(/\s+/)))
    .map((word) => word.replace(/^@/, ""))
    .filter(Boolean);
  if (words.length === 0 || words.length > MOST_WORDS)
    throw new Problem(`Give \`org\`, \`market\`, or up to ${MOST_WORDS} groups.`);

  function principalOf(word: string): string {
    if (!groups.includes(nameKey(word)) && ["org", EVERYONE, MARKET, nameKey(org.name)].includes(nameKey(word)))
      return EVERYONE;
    try {
      return roster.principal(org, word);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      const known = ["org", MARKET, ...org.groups.slice(0, MOST_WORDS).map(({ name }) => name)];
      throw new Problem(
        `${plain(org.name)} has no group ${inlineCode(word.slice(0, 64))}. Mention one, or give ${known.map(inlineCode).join(", ")}.`,
      );
    }
  }
  const market = words.some((word) => nameKey(word) === MARKET);
  if (market && groups.includes(MARKET))
    throw new Problem("A group here is named `market` too, so that could mean either. The operator can rename it.");
  return {
    audiences: widened(
      org,
      [],
      words.map((word) => audience(org._id, principalOf(word))),
    ),
    market,
  };
}

/** "everyone in acme and the Market", as Markdown. */
export function readershipText(org: Pick<Org, "name">, { audiences, market }: Readership): string {
  const names = audiences
    .map(principalIn)
    .map((each) => (each === EVERYONE ? `everyone in ${plain(org.name)}` : inlineCode(wordFor(each))));
  const all = market ? [...names, "subscribers in the Market"] : names;
  return new Intl.ListFormat("en").format(all) || "nobody, but through a workflow with its owner's rights";
}
