import type { Runner } from "../../durable/runner.ts";
import type { Messenger } from "../../messaging/messenger.ts";
import type { Log } from "../../runtime/log.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { messageOf, Problem } from "../../runtime/problem.ts";
import type { Storage } from "../../runtime/storage.ts";
import type { Credential, Holder } from "./credential.ts";
import { type Invitation, openInvitations } from "./invitations.ts";
import { keyringOf } from "./keyring.ts";
import { type Link, newState, openLinks } from "./links.ts";
import { identityAt, PATHS } from "./oauth/identity.ts";
import { openVault } from "./vault.ts";
import { type Target, waitingRoom } from "./waiting.ts";

export interface ConnectionServices {
  storage: Storage;
  runner: Runner;
  messenger: Messenger;
  outbound: Outbound;
  /** Where people's browsers reach Deputy. Without it, tokens can only be typed. */
  publicUrl?: string;
  /** Hears of each new connection, for the audit log. */
  onConnect?(target: Target): Promise<void>;
  log: Log;
}

export type Connections = Awaited<ReturnType<typeof openConnections>>;

const targetOf = ({ personId, resourceId, name, access }: Invitation): Target => ({
  personId,
  resourceId,
  name,
  url: access.url,
});

/** People's own accounts at the services behind `perUser` resources. */
export async function openConnections(services: ConnectionServices) {
  const { storage, runner, messenger, outbound, publicUrl, onConnect, log } = services;
  const [vault, invitations, links] = await Promise.all([
    openVault(storage),
    openInvitations(storage),
    openLinks(storage),
  ]);
  const room = waitingRoom({ vault, invitations, runner, messenger });
  const identity = publicUrl ? identityAt(publicUrl) : undefined;

  async function admit(target: Target, credential: Credential): Promise<void> {
    await room.admit(target, credential);
    await onConnect?.(target);
  }

  async function linkOr(finding: Promise<Link | undefined>): Promise<Link> {
    const link = await finding;
    if (!link) throw new Problem("This link has been used or has expired. Press Connect in the chat for a new one.");
    return link;
  }

  return {
    keyFor: keyringOf(vault, outbound),
    connect: room.connect,
    identity,
    of: vault.of,
    handOver: vault.handOver,
    holdersOf: vault.holdersOf,
    invitationsOf: invitations.of,

    acceptTyped: (invitation: Invitation, token: string) => admit(targetOf(invitation), { token }),

    /** A link that leads the clicker to the service's sign-in. Undefined where a token has to be typed. */
    async linkFor(invitation: Invitation, clicker: Link["clicker"], signal: AbortSignal): Promise<string | undefined> {
      const { access, challenge } = invitation;
      if (!identity || !access.oauth) return undefined;
      const { authorize } = await import("./oauth/grant.ts");
      const state = newState();
      const held = (await vault.get(invitation, access.url))?.credential.scopes ?? [];
      const authorization = await authorize({ access, challenge, held, identity }, state, outbound, signal);
      if (!authorization) return undefined;
      await links.put(state, { target: targetOf(invitation), clicker, authorization });
      return `${identity.root}${PATHS.start}/${state}`;
    },
    /** Looking uses nothing up. */
    link: (state: string) => linkOr(links.peek(state)),
    cancel: (state: string) => linkOr(links.take(state)),

    /** Uses the link up, and trades the provider's code for the person's credential. */
    async finish(state: string, answer: { code: string; iss?: string }): Promise<Link> {
      const link = await linkOr(links.take(state));
      const { redeem } = await import("./oauth/grant.ts");
      await admit(link.target, await redeem(link.authorization, answer, outbound));
      return link;
    },

    /** Forgets the credential whatever its provider says. Undefined if there was none. */
    async revoke(holder: Holder): Promise<{ name: string; atProvider: boolean } | undefined> {
      const held = await vault.take(holder);
      if (!held) return undefined;
      const { revoke } = await import("./oauth/grant.ts");
      const atProvider = await revoke(held.credential, outbound).catch((error) => {
        log.warn({ resourceId: holder.resourceId, reason: messageOf(error) }, "a provider did not revoke a token");
        return false;
      });
      return { name: held.name, atProvider };
    },
  };
}
