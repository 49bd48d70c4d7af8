// What the Discord stand-in remembers: people, servers, channels and messages.
import { EventEmitter } from "node:events";
import { createFileHost } from "./chat-files.ts";

export const [TEXT, DM, THREAD, FORUM] = [0, 1, 11, 15];
export const [HAS_THREAD, EPHEMERAL, LOADING] = [32, 64, 128];
export const [REPLY, THREAD_STARTER] = [19, 21];
export const PERMISSIONS = {
  Administrator: 1n << 3n,
  ViewChannel: 1n << 10n,
  SendMessages: 1n << 11n,
  AttachFiles: 1n << 15n,
  ReadMessageHistory: 1n << 16n,
  CreatePublicThreads: 1n << 35n,
  SendMessagesInThreads: 1n << 38n,
};
export const BOT = { id: "900000000000000003", username: "deputy", global_name: null, discriminator: "0", bot: true };

let latest = 0n;
export const snowflakeAt = (time) => (BigInt(time) - 1420070400000n) << 22n;
export function snowflake() {
  const now = snowflakeAt(Date.now());
  latest = now > latest ? now : latest + 1n;
  return String(latest);
}

/** Ends a request with one of Discord's JSON errors. */
export function refuse(status, code, message) {
  throw Object.assign(new Error(message), { status, code });
}

export function createWorld(messageContent, origin) {
  const fileHost = createFileHost(origin);
  const ids = new Map();
  const idOf = (key) => ids.get(key) ?? ids.set(key, String(800000000000000000n + BigInt(ids.size))).get(key);
  const nameOf = (id) => (id === BOT.id ? BOT.username : [...ids].find(([, value]) => value === id)?.[0]);
  const userOf = (name) => ({ id: idOf(name), username: name, global_name: name, discriminator: "0" });
  const userById = (id) => (id === BOT.id ? BOT : nameOf(id) && userOf(nameOf(id)));
  const [guilds, channels, messages] = [new Map(), new Map(), new Map()];
  const events = new EventEmitter();
  const dispatch = (type, data) => void events.emit("dispatch", type, data);

  function addChannel(guild, name, type = TEXT) {
    const channel = { id: snowflake(), type, guild_id: guild.id, name, permission_overwrites: [] };
    channels.set(channel.id, channel);
    dispatch("CHANNEL_CREATE", channel);
    return channel;
  }

  /** `members` maps an id to its roles, or to null once it has left. With `open`, anyone else is a member too. */
  function addGuild(name, owner, { id = snowflake(), open = false } = {}) {
    const { Administrator, ...everyday } = PERMISSIONS;
    const permissions = String(Object.values(everyday).reduce((all, one) => all | one));
    const botRole = { id: snowflake(), name: "deputy", permissions, managed: true, tags: { bot_id: BOT.id } };
    const roles = [{ id, name: "@everyone", permissions: String(PERMISSIONS.ViewChannel) }, botRole];
    const members = new Map([[idOf(owner), []]]).set(BOT.id, [botRole.id]);
    const guild = { id, name, owner_id: idOf(owner), roles, botRole, members, open, joined_at: new Date() };
    return guilds.set(id, guild).get(id);
  }

  function memberOf(guild, user) {
    const roles = guild.members.has(user.id) ? guild.members.get(user.id) : guild.open && [];
    return roles ? { user, roles, nick: null, joined_at: "2024-01-01T00:00:00Z", flags: 0 } : undefined;
  }

  function dmWith(user) {
    const id = idOf(`dm:${user.id}`);
    return channels.get(id) ?? channels.set(id, { id, type: DM, recipients: [user] }).get(id);
  }

  function mentionsIn(content) {
    const found = (pattern) => [...new Set(Array.from(content.matchAll(pattern), ([, id]) => id))];
    const mentions = found(/<@!?(\d+)>/g).flatMap((id) => userById(id) ?? []);
    return { mentions, mention_roles: found(/<@&(\d+)>/g), mention_everyone: /@(everyone|here)/.test(content) };
  }

  /** A message as the bot is sent it. Without the intent, most of what others write is blank. */
  function viewOf(message, readable = messageContent) {
    const { onlyFor, pinged, files, nonce, referenced_message, ...view } = message;
    if (referenced_message) view.referenced_message = viewOf(referenced_message, readable);
    const exempt = !view.guild_id || [view.author, ...view.mentions].some(({ id }) => id === BOT.id);
    return readable || exempt ? view : { ...view, content: "", embeds: [], attachments: [], components: [] };
  }

  function setArchived(thread, archived) {
    thread.thread_metadata.archived = archived;
    dispatch("THREAD_UPDATE", thread);
    return thread;
  }

  function addMessage(channel, author, fields) {
    if (channel.thread_metadata?.archived && !fields.onlyFor) setArchived(channel, false);
    const empty = { type: 0, content: "", attachments: [], embeds: [], components: [], flags: 0, pinged: new Set() };
    const origin = { id: snowflake(), channel_id: channel.id, guild_id: channel.guild_id, author };
    const timestamp = new Date().toISOString();
    const message = { ...empty, ...origin, timestamp, ...mentionsIn(fields.content ?? ""), ...fields };
    messages.set(message.id, message);
    channel.last_message_id = message.id;
    if (!message.onlyFor) dispatch("MESSAGE_CREATE", message);
    return message;
  }

  function addThread(parent, id, name, owner) {
    const thread_metadata = { archived: false, locked: false, archive_timestamp: new Date().toISOString() };
    const { guild_id, id: parent_id } = parent;
    const thread = { id, type: THREAD, guild_id, parent_id, owner_id: owner.id, name, thread_metadata };
    channels.set(id, thread);
    dispatch("THREAD_CREATE", thread);
    const root = messages.get(id);
    if (!root) return thread;
    root.flags |= HAS_THREAD;
    dispatch("MESSAGE_UPDATE", root);
    const message_reference = { message_id: id, channel_id: parent_id, guild_id };
    addMessage(thread, owner, { type: THREAD_STARTER, message_reference, referenced_message: root });
    return thread;
  }

  /** Whom a body would ping. Discord parses everything when `allowed_mentions` is left out, on edits too. */
  function pingsOf({ content, allowed_mentions }) {
    const { parse = [], users = [], roles = [] } = allowed_mentions ?? { parse: ["users", "roles", "everyone"] };
    const { mentions, mention_roles, mention_everyone } = mentionsIn(content ?? "");
    const people = mentions.filter(({ id }) => parse.includes("users") || users.includes(id));
    const role = mention_roles.some((id) => parse.includes("roles") || roles.includes(id));
    const crowd = role || (mention_everyone && parse.includes("everyone"));
    return [...people.map(({ username }) => username), ...(crowd ? ["everyone"] : [])];
  }

  /** A person's file, whose link lasts for a day. */
  function attach(file) {
    const { id, name, size, mediaType, url } = fileHost.add(file);
    const ex = Math.floor(Date.now() / 1000 + 86_400).toString(16);
    return { id, filename: name, size, content_type: mediaType, url: `${url}?ex=${ex}` };
  }

  function botPosts(channel, body, fields = {}) {
    const { content = "", embeds = [], components = [], flags = 0, nonce, files = [] } = body;
    const attachments = files.map(({ name, bytes }) => ({ id: snowflake(), filename: name, size: bytes.length }));
    const pinged = new Set(pingsOf(body));
    return addMessage(channel, BOT, {
      content,
      embeds,
      components,
      attachments,
      flags,
      nonce,
      pinged,
      files,
      ...fields,
    });
  }

  function botEdits(message, body) {
    for (const key of ["content", "embeds", "components"]) message[key] = body[key] ?? message[key];
    message.flags = (message.flags & (EPHEMERAL | HAS_THREAD)) | ((body.flags ?? message.flags) & 4);
    for (const name of pingsOf(body)) message.pinged.add(name);
    if (!message.onlyFor) dispatch("MESSAGE_UPDATE", message);
    return message;
  }

  const flags = messageContent ? 1 << 19 : 0;
  return {
    ...{ messageContent, guilds, channels, messages, events, dispatch, idOf, nameOf, userOf, userById, memberOf },
    ...{ addGuild, addChannel, addThread, addMessage, dmWith, viewOf, setArchived, botPosts, botEdits },
    ...{ fileHost, attach, mentionsIn },
    shards: 1,
    token: `${btoa(BOT.id)}.local.local`,
    application: { id: BOT.id, name: "deputy", flags, bot: BOT, owner: userOf("olivia"), team: null },
    logins: { total: 1000, remaining: 1000, reset_after: 86_400_000, max_concurrency: 1 },
    commands: [],
    closedDms: new Set(),
    refused: [],
  };
}
