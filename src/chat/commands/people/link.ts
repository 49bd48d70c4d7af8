import type { RunContext } from "../../../durable/runner.ts";
import type { Button, Card } from "../../../messaging/card.ts";
import { inlineCode, plain } from "../../../messaging/markdown/escape.ts";
import { delivered } from "../../../messaging/messenger.ts";
import type { ActionEvent } from "../../../messaging/port.ts";
import { CODE_MINUTES, type Offer, type Party } from "../../../operations/people/link-offers.ts";
import { nameKey } from "../../../runtime/ids.ts";
import type { Chat } from "../../services.ts";
import type { Action, Command, Outcome } from "../command.ts";
import type { Sender } from "./channel.ts";

export const LINK = { agree: "linkAgree", confirm: "linkConfirm", cancel: "linkCancel", unlink: "unlink" } as const;

const named = ({ name, account }: Party) => `**${plain(name)}** (${inlineCode(account)})`;
const button = (action: string, value: string, label: string, style?: Button["style"]): Button => ({
  type: "button",
  ...{ action, value, label, style },
});

const question = ({ _id, issuer, claimant }: Offer & { claimant: Party }, action: string): Card => ({
  text: [
    `Link ${named(issuer)} and ${named(claimant)}?`,
    "Each could then act as the other, with its roles, private resources and connected accounts.",
    "**Go on only if both are yours.** If someone sent you this code or asked you for it, cancel.",
  ].join("\n"),
  controls: [button(action, _id, "Both are mine", "primary"), button(LINK.cancel, _id, "Cancel")],
});

export const isCode = (typed: string | undefined): typed is string =>
  typed !== undefined && nameKey(typed) !== LINK.unlink;

export const enterCode = async (chat: Chat, { account, place }: Sender, code: string, run: RunContext): Promise<Card> =>
  question(await chat.people.links.claim(code, account, place.space, run), LINK.agree);

export async function agree(chat: Chat, { account, value }: ActionEvent, run: RunContext): Promise<Outcome> {
  const offer = await chat.people.links.agree(value, account);
  const sending = { journal: run.journal.within("issuer"), signal: run.signal };
  const sent = await delivered(
    chat.messenger.post({ account: offer.issuer.account }, question(offer, LINK.confirm), sending),
  );
  const how = sent ? "in the DM that I sent there" : "by saying `/agent link` there";
  return { text: `One step is left. Confirm as ${named(offer.issuer)}, ${how}.`, replace: true };
}

export async function cancel(chat: Chat, { account, value }: ActionEvent): Promise<Outcome> {
  const cancelled = await chat.people.links.cancel(value, account);
  const late = "That is already over. `/agent link` shows whether your account is linked.";
  return { text: cancelled ? "Cancelled. Nothing was linked." : late, replace: true };
}

export const confirm: Action = async ({ value }, { chat, asker }, run) => ({
  text: `${named(asker)} and ${named(await chat.people.links.confirm(value, asker, run))} are now one person.`,
  replace: true,
});

export const unlink: Action = async (_event, { chat, asker }, run) => {
  const accounts = (await chat.people.links.unlink(asker, run)).map(inlineCode);
  return { text: `${accounts.join(" and ")} are no longer linked.`, replace: true };
};

export const link: Command = {
  name: "link",
  summary: "Link your Slack and Discord accounts",
  options: [{ name: "code", summary: "The code from your other account, or unlink", suggested: true }],
  choices: async ({ asker }) => (asker.formerIds ? [{ label: LINK.unlink, value: LINK.unlink }] : []),

  async run({ code }, { chat, asker, place }, run) {
    if (isCode(code)) return enterCode(chat, { account: asker.account, place }, code, run);
    const accounts = await chat.directory.accountsOf(asker.personId);
    const yours = `Your accounts are ${accounts.map(inlineCode).join(" and ")}.`;
    if (asker.formerIds) {
      const text = `${yours} Unlinking them also disconnects your accounts at other services.`;
      return { text, controls: [button(LINK.unlink, LINK.unlink, "Unlink", "danger")] };
    }
    if (accounts.length > 1)
      return { text: `${yours} The operator's manifest lists them, so only the operator can change that.` };
    if (code) return { text: "You have no linked account." };
    const waiting = await chat.people.links.awaiting(asker.account);
    if (waiting) return question(waiting, LINK.confirm);
    const words = inlineCode(`/agent link ${await chat.people.links.issue(asker)}`);
    return {
      text: `Within ${CODE_MINUTES} minutes, say this from your account on the other platform: ${words}\nGive it to nobody else.`,
    };
  },
};
