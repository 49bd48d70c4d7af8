import { nounOf } from "../../../catalog/kind.ts";
import { joinsEveryTurn } from "../../../catalog/tickets.ts";
import { type Card, type Choice, MAX_CHOICES } from "../../../messaging/card.ts";
import { inlineCode, plain, shorten } from "../../../messaging/markdown/escape.ts";
import { titleOf } from "../../../operations/authoring/rights.ts";
import type { Brought, Offering } from "../../../operations/market/market.ts";
import { button } from "../authoring/pending.ts";
import type { Action, Command, Request } from "../command.ts";
import { SHARING } from "./actions.ts";

const MOST_LINES = 10;
const MOST_ORIGINS = 10;

const oneLine = (text: string, longest: number) => plain(shorten(text, longest).replace(/\s+/g, " "));
const sourceOf = ({ ownerName, orgName }: Pick<Offering, "ownerName" | "orgName">) =>
  ownerName === orgName ? orgName : `${ownerName} at ${orgName}`;

const choiceOf = (offering: Offering): Choice => ({
  label: `${offering.name} (${nounOf(offering.kind)}, ${sourceOf(offering)})`,
  value: offering.listing,
  description: offering.description || undefined,
});

function lineOf(offering: Offering): string {
  const { name, kind, description, subscribed } = offering;
  const marks = [nounOf(kind), plain(sourceOf(offering)), ...(subscribed ? ["subscribed"] : [])];
  return `- **${plain(name)}** (${marks.join(", ")})${description && `: ${oneLine(description, 100)}`}`;
}

function listCard(title: string, found: Offering[], offersMine: boolean): Card {
  const more =
    found.length > MOST_LINES ? `\n\n…and ${found.length - MOST_LINES} more. \`/agent market <words>\` searches.` : "";
  const choices = found.slice(0, MAX_CHOICES).map(choiceOf);
  return {
    text: `${title}\n${found.slice(0, MOST_LINES).map(lineOf).join("\n")}${more}`,
    controls: [
      { type: "picker", action: SHARING.listing, placeholder: "Show one", choices },
      ...(offersMine ? [button(SHARING.mine, "mine", "My subscriptions")] : []),
    ],
  };
}

function factsOf({ description, origins, personal, kind }: Brought, longest: number): string {
  const more = origins.length > MOST_ORIGINS ? ` and ${origins.length - MOST_ORIGINS} more` : "";
  const facts = [
    description && `${oneLine(description, longest).replace(/\.$/, "")}.`,
    origins.length > 0 && `It reaches ${origins.slice(0, MOST_ORIGINS).map(inlineCode).join(", ")}${more}.`,
    personal && "You connect your own account.",
    joinsEveryTurn(kind) && "It joins every turn of yours.",
  ];
  return facts.filter(Boolean).join(" ");
}

async function details({ chat, asker }: Request, listing: string): Promise<Card> {
  const { root, needs, own, seen, ...whose } = await chat.market.details(asker, listing);
  const waits = root.held && needs.some(({ held }) => !held);
  const lines = needs.map((each) =>
    `- ${titleOf(each)}${root.held && !each.held ? " (not accepted yet)" : ""}. ${factsOf(each, 100)}`.trim(),
  );
  const text = [
    `**${plain(root.name)}** (${nounOf(root.kind)}, ${plain(sourceOf(whose))}). ${factsOf(root, 600)}`.trim(),
    lines.length > 0 && ["It brings:", ...lines].join("\n"),
    own ? "It is this org's own, so you have it already." : root.held && "You subscribe to it.",
  ];
  const join = button(SHARING.subscribe, `${listing} ${seen}`, waits ? "Accept" : "Subscribe", "primary");
  return {
    text: text.filter(Boolean).join("\n\n"),
    controls: [
      ...(!own && (waits || !root.held) ? [join] : []),
      ...(root.held ? [button(SHARING.leave, listing, "Leave")] : []),
    ],
  };
}

export const market: Command = {
  name: "market",
  summary: "Find what other orgs share",
  options: [{ name: "words", summary: "What to look for", suggested: true }],
  choices: async ({ chat, asker }) => (await chat.market.search(asker)).map(choiceOf),
  async run({ words }, request) {
    const found = await request.chat.market.search(request.asker, words);
    const [first, second] = found;
    if (!first && words)
      return {
        text: `Nothing in the Market matches ${inlineCode(shorten(words, 100))}. \`/agent market\` lists it all.`,
      };
    if (!first) return { text: "The Market is empty. `/agent publish <name> market` lists something of yours." };
    if (words && !second) return details(request, first.listing);
    return listCard(
      "In the Market:",
      found,
      found.some(({ subscribed }) => subscribed),
    );
  },
};

export const showListing: Action = ({ value }, request) => details(request, value);

export const showMine: Action = async (_, { chat, asker }) => {
  const mine = (await chat.market.search(asker)).filter(({ subscribed }) => subscribed);
  return mine.length > 0 ? listCard("You subscribe to:", mine, false) : { text: "You subscribe to nothing here." };
};

export const subscribe: Action = async ({ value }, request) => {
  const [listing = "", seen = ""] = value.split(" ");
  if (await request.chat.market.subscribe(request.asker, listing, seen)) {
    const text = "Subscribed. You have it, and all that it brings, from your next message.";
    return { text, controls: [button(SHARING.leave, listing, "Leave")], replace: true };
  }
  const card = await details(request, listing);
  return { ...card, text: `It has changed since then.\n\n${card.text}`, replace: true };
};

export const leave: Action = async ({ value }, { chat, asker }) => ({
  text: `You have left ${titleOf(await chat.market.leave(asker, value))}.`,
  replace: true,
});
