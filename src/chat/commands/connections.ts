import { type Control, type Field, MAX_CHOICES } from "../../messaging/card.ts";
import { inlineCode, plain } from "../../messaging/markdown/escape.ts";
import { recordConnection } from "../../operations/connection-audit.ts";
import { spoken } from "../../runtime/duration.ts";
import { Problem } from "../../runtime/problem.ts";
import { TOKEN } from "../../tools/personal/credential.ts";
import type { Invitation } from "../../tools/personal/invitations.ts";
import { LINK_MINUTES } from "../../tools/personal/links.ts";
import { CONNECT } from "../../tools/personal/waiting.ts";
import type { Action, Command, Outcome, Request } from "./command.ts";

const TYPE_TOKEN = "token";
const REVOKE = "revoke";
const MOST_BUTTONS = 5;

const button = (action: string, value: string, label: string): Control => ({ type: "button", action, value, label });
const hostOf = (url: string) => new URL(url).host;

/** The asker's own invitations, to resources that they can still see. */
async function invitationsOf({ chat, asker, visible }: Request): Promise<Invitation[]> {
  const [invitations, stubs] = await Promise.all([chat.connections.invitationsOf(asker.personId), visible()]);
  return invitations.filter(({ resourceId }) => stubs.some(({ id }) => id === resourceId));
}

async function invitationAt(id: string, request: Request): Promise<Invitation> {
  const invitation = (await invitationsOf(request)).find((each) => each.id === id);
  if (!invitation) throw new Problem("Nothing waits for you to connect this. `/agent connections` shows what does.");
  return invitation;
}

function formFor({ id, name, access }: Invitation): Outcome {
  const host = hostOf(access.url);
  const fields: Field[] = access.login
    ? [
        { name: "username", label: `Username at ${host}`, required: true },
        { name: "password", label: "Password or token" },
      ]
    : [{ name: "token", label: `Token for ${host}`, required: true }];
  return { form: { action: TYPE_TOKEN, value: id, title: `Connect ${name}`, fields } };
}

/** Undefined if what was typed could not be sent. */
function tokenIn({ token = "", username = "", password = "" }: Record<string, string>, login?: boolean) {
  if (login) return /^[^:]+$/.test(username.trim()) ? `${username.trim()}:${password}` : undefined;
  return TOKEN.test(token.trim()) ? token.trim() : undefined;
}

const connect: Action = async ({ value }, request, { signal }) => {
  const invitation = await invitationAt(value, request);
  const { name, account } = request.asker;
  const title = `**${plain(invitation.name)}**`;
  const controls = [button(TYPE_TOKEN, value, "Use a token instead")];
  try {
    const link = await request.chat.connections.linkFor(invitation, { name, account }, signal);
    if (!link) return formFor(invitation);
    const terms = `The link is yours alone. It works once, within ${LINK_MINUTES} minutes.`;
    return { text: `[Sign in](${link}) to connect ${title}. ${terms}`, controls };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { text: `I can't start the sign-in for ${title}. ${plain(error.message)}`, controls };
  }
};

const typeToken: Action = async ({ value, fields }, request) => {
  const invitation = await invitationAt(value, request);
  if (!fields) return formFor(invitation);
  const { login } = invitation.access;
  const token = tokenIn(fields, login);
  if (!token) {
    const text = login ? "A username is needed, with no colon in it." : "A token is one line of plain ASCII.";
    return { text, controls: [button(TYPE_TOKEN, value, "Try again")] };
  }
  await request.chat.connections.acceptTyped(invitation, token);
  return { text: `Connected **${plain(invitation.name)}**. \`/agent connections\` can revoke it.` };
};

/** Someone who has lost sight of a resource can still take their credential back. */
const revoke: Action = async ({ value }, { chat, asker }) => {
  const holder = { personId: asker.personId, resourceId: value };
  const revoked = await chat.connections.revoke(holder);
  if (!revoked) throw new Problem("That is not connected.");
  await recordConnection(chat, "disconnect", { ...holder, name: revoked.name });
  const rest = revoked.atProvider
    ? "Its provider has revoked the token too."
    : "I have deleted the token, but it may be valid until you revoke it at the service.";
  return { text: `Disconnected **${plain(revoked.name)}**. ${rest}` };
};

export const connections: Command = {
  name: "connections",
  summary: "List and revoke the accounts that you have connected",
  options: [],
  async run(_, request) {
    const [held, invitations] = await Promise.all([
      request.chat.connections.of(request.asker.personId),
      invitationsOf(request),
    ]);
    const wanted = [...new Map(invitations.toReversed().map((each) => [each.resourceId, each])).values()];
    const lines = [
      ...held.map(({ name, origin, connectedAt }) => {
        const age = spoken(Date.now() - connectedAt.getTime());
        return `- **${plain(name)}** at ${inlineCode(hostOf(origin))}, connected ${age} ago`;
      }),
      ...wanted.map(({ name }) => `- **${plain(name)}** waits for you to connect`),
    ];
    if (lines.length === 0) return { text: "You have connected no accounts. I'll ask when I need one." };
    const controls = wanted.slice(0, MOST_BUTTONS).map(({ id, name }) => button(CONNECT, id, `Connect ${name}`));
    const choices = held.slice(0, MAX_CHOICES).map(({ name, resourceId }) => ({ label: name, value: resourceId }));
    if (choices.length > 0) controls.push({ type: "picker", action: REVOKE, placeholder: "Revoke one", choices });
    return { text: lines.join("\n"), controls };
  },
};

export const connectionActions: [string, Action][] = [
  [CONNECT, connect],
  [TYPE_TOKEN, typeToken],
  [REVOKE, revoke],
];
