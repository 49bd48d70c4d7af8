// Who someone is in a server, without the privileged members intent.
import { type Client, PermissionFlagsBits, RESTJSONErrorCodes, Routes } from "discord.js";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Profile } from "../../src/messaging/port.ts";
import { type Api, tolerate } from "./api.ts";
import { joinedServers, readApplication } from "./application.ts";
import { isConnected } from "./client.ts";
import { bare, tagged } from "./ids.ts";
import { type Member, member, nameOf, type User, user } from "./message.ts";

const { UnknownMember, UnknownUser, UnknownGuild, MissingAccess } = RESTJSONErrorCodes;
const notThere = tolerate(UnknownMember, UnknownUser, UnknownGuild, MissingAccess);

const RECENT = { max: 10_000, ttl: 60_000 };

const server = z.object({
  owner_id: z.string(),
  roles: z.array(z.object({ id: z.string(), permissions: z.coerce.bigint() })),
});

export interface Membership extends Member {
  user: User;
  /** What their roles allow, before any channel's overwrites. */
  permissions: bigint;
  admin: boolean;
}

export type Members = ReturnType<typeof createMembers>;

export function createMembers(api: Api, client: Client) {
  const recent = new LRUCache<string, Member & { user: User }>(RECENT);

  /** The gateway keeps a server's owner and roles current, for as long as it is connected. */
  async function serverAt(id: string): Promise<z.infer<typeof server>> {
    const guild = client.guilds.cache.get(id);
    if (!guild?.available || !isConnected(client)) return api.get(Routes.guild(id), server);
    const roles = guild.roles.cache.map(({ id, permissions }) => ({ id, permissions: permissions.bitfield }));
    return { owner_id: guild.ownerId, roles };
  }

  /** Undefined for someone who is not in the server. */
  async function membership(guild: string, id: string): Promise<Membership | undefined> {
    const found =
      recent.get(`${guild}:${id}`) ??
      (await api.get(Routes.guildMember(guild, id), member.extend({ user })).catch(notThere));
    const where = found && (await serverAt(guild).catch(notThere));
    if (!found || !where) return undefined;
    // Everyone holds the role that has the server's id.
    const held = where.roles.filter((role) => role.id === guild || found.roles.includes(role.id));
    const permissions = held.reduce((all, role) => all | role.permissions, 0n);
    const admin = where.owner_id === id || Boolean(permissions & PermissionFlagsBits.Administrator);
    return { ...found, permissions, admin };
  }

  /** Without this, someone with an account on each platform would cost a request for each of their Slack turns. */
  const bystanders = new LRUCache<string, Profile, [account: string, space: string]>({
    ...RECENT,
    ignoreFetchAbort: true,
    fetchMethod: (_key, _stale, { context }) => profile(...context),
  });

  async function profile(account: string, space: string, idle = false): Promise<Profile> {
    const key = `${bare(space)}:${bare(account)}`;
    if (idle && !recent.has(key)) return bystanders.forceFetch(key, { context: [account, space] });
    const found = await membership(bare(space), bare(account));
    if (!found) return { name: account, standing: "absent", admin: false, groups: [] };
    const { admin, roles } = found;
    return { name: nameOf(found.user, found), standing: "visitor", admin, groups: roles.map(tagged) };
  }

  /** Anyone may be able to invite the bot, so only a server that its owner runs can be its home. */
  async function home(): Promise<string | undefined> {
    const { owner } = await readApplication(api);
    if (!owner) return undefined;
    const joinedAt = ({ id }: { id: string }) => client.guilds.cache.get(id)?.joinedTimestamp || 0;
    for (const { id } of (await joinedServers(api)).sort((a, b) => joinedAt(a) - joinedAt(b))) {
      if ((await profile(tagged(owner), tagged(id))).admin) return tagged(id);
    }
    return undefined;
  }

  /** Every event in a server says what roles its sender holds at that moment. */
  function saw(guild: string, user: User, { nick, roles }: Member): void {
    recent.set(`${guild}:${user.id}`, { user, nick, roles });
  }

  return { membership, profile, home, saw };
}
