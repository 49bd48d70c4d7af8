// A Discord on loopback: REST, gateway and interactions, as strict as the real one.
import type { ChatStandIn } from "./chat.ts";
import { serveGateway } from "./discord-gateway.ts";
import { serveApi } from "./discord-http.ts";
import { controlsOf, createInteractions } from "./discord-interactions.ts";
import { botRoutes } from "./discord-routes.ts";
import {
  BOT,
  createWorld,
  FORUM,
  LOADING,
  PERMISSIONS,
  REPLY,
  snowflake,
  THREAD,
  THREAD_STARTER,
} from "./discord-world.ts";

const tagged = (id) => `discord:${id}`;

/** "olivia" owns both the server and the application. */
export async function startDiscord({ messageContent } = { messageContent: true }) {
  const world = createWorld(messageContent, () => http.url);
  const { channels, messages, idOf, userOf } = world;
  const acme = world.addGuild("Acme", "olivia", { id: "900000000000000001", open: true });
  const [ops, random] = ["ops", "random"].map((name) => world.addChannel(acme, name));
  const interactions = createInteractions(world);
  const gatewayUrl = () => http.url.replace("http", "ws");
  const http = await serveApi(world, [...botRoutes(world, gatewayUrl), ...interactions.routes]);
  const { disconnect } = serveGateway(world, http.server, gatewayUrl());

  const channelAt = (channel) => (channel ? channels.get(channel.replace("discord:", "")) : ops);
  const sent = (message, thread = message.id) => ({
    id: message.id,
    thread,
    redeliver: () => world.dispatch("MESSAGE_CREATE", message),
  });

  /** With `replyTo`, a reply that does not ping. In a forum, a new post. `extra` goes into the message as it is. */
  function say(name, text, { thread, bot, channel, replyTo, files = [], extra } = {}) {
    const author = bot ? { ...userOf(name), bot } : userOf(name);
    const parent = channels.get(messages.get(thread)?.channel_id) ?? channelAt(channel);
    const { members, open } = world.guilds.get(parent.guild_id);
    if (!open && !members.has(author.id)) members.set(author.id, []);
    const fields = bot ? { embeds: [{ type: "rich", description: text }] } : { content: text };
    Object.assign(fields, { attachments: files.map(world.attach) }, extra);
    if (replyTo)
      Object.assign(fields, {
        type: REPLY,
        message_reference: { message_id: replyTo, channel_id: thread ?? parent.id },
        referenced_message: messages.get(replyTo),
      });
    if (parent.type === FORUM && !thread) thread = fields.id = snowflake();
    const place = thread ? (channels.get(thread) ?? world.addThread(parent, thread, "thread", author)) : parent;
    return sent(world.addMessage(place, author, fields), thread);
  }

  function role(name) {
    const id = idOf(`role:${name}`);
    if (acme.roles.some((known) => known.id === id)) return id;
    acme.roles.push({ id, name, permissions: name === "admins" ? String(PERMISSIONS.Administrator) : "0" });
    world.dispatch("GUILD_ROLE_CREATE", { guild_id: acme.id, role: acme.roles.at(-1) });
    return id;
  }

  /** Each `Shown` keeps the message as it then was, for a click from a stale view. */
  const asRead = new WeakMap();
  function show(message) {
    const controls = controlsOf(message);
    const shown = {
      id: message.id,
      thread: channels.get(message.channel_id).type === THREAD ? message.channel_id : undefined,
      text: [message.content, ...message.embeds.map((embed) => embed.description)].join("\n"),
      buttons: controls.filter(({ type }) => type === 2).map(({ label }) => label),
      choices: controls.flatMap(({ options = [] }) => options.map(({ label }) => label)),
      pinged: [...message.pinged],
    };
    asRead.set(shown, { ...message });
    return shown;
  }
  const written = ({ author, type, flags }) => author.id === BOT.id && type !== THREAD_STARTER && !(flags & LOADING);
  const fromBot = (keep) => [...messages.values()].filter((message) => written(message) && keep(message)).map(show);

  const standIn: ChatStandIn = {
    name: "discord",
    env: { DISCORD_API_URL: `${http.url}/api`, DISCORD_TOKEN: world.token },
    space: tagged(acme.id),
    channels: [tagged(ops.id), tagged(random.id)],
    refused: world.refused,
    calls: http.calls,
    account: (name) => tagged(idOf(name)),
    /** The role "admins" has the Administrator permission. */
    group: (name) => tagged(role(name)),

    say,
    mention: (name, text, options) => say(name, `<@${BOT.id}> ${text}`, options),
    dm: (name, content, { bot, files = [] } = {}) =>
      sent(
        world.addMessage(
          world.dmWith(userOf(name)),
          { ...userOf(name), bot },
          { content, attachments: files.map(world.attach) },
        ),
      ),
    command: (name, ...words) => interactions.command(name, ops, words),
    click: (name, shown, label) => interactions.click(name, asRead.get(shown), label),
    pick: (name, shown, label) => interactions.pick(name, asRead.get(shown), label),
    form: interactions.form,
    submit: interactions.submit,
    edit({ id }, content) {
      const changes = { content, ...world.mentionsIn(content), edited_timestamp: new Date().toISOString() };
      world.dispatch("MESSAGE_UPDATE", Object.assign(messages.get(id), changes));
    },
    erase({ id }) {
      const { channel_id, guild_id } = messages.get(id);
      messages.delete(id);
      world.dispatch("MESSAGE_DELETE", { id, channel_id, guild_id });
    },
    tag(account) {
      const id = account.replace("discord:", "");
      return `<${channels.has(id) ? "#" : acme.roles.some((one) => one.id === id) ? "@&" : "@"}${id}>`;
    },
    spoilDownloads: world.fileHost.spoil,

    publicMessages: () => fromBot(({ guild_id, onlyFor }) => guild_id && !onlyFor),
    privateMessages: (name) =>
      fromBot(({ onlyFor, channel_id }) => onlyFor === name || channel_id === world.dmWith(userOf(name)).id),
    files: (name) =>
      [...messages.values()]
        .filter(({ guild_id, channel_id }) => (name ? channel_id === world.dmWith(userOf(name)).id : guild_id))
        .flatMap((message) => message.files?.map((file) => ({ ...file, thread: show(message).thread })) ?? []),

    setGroups(name, groups) {
      acme.members.set(
        idOf(name),
        groups.map((group) => (group.startsWith("discord:") ? group.slice(8) : role(group))),
      );
      world.dispatch("GUILD_MEMBER_UPDATE", { guild_id: acme.id, ...world.memberOf(acme, userOf(name)) });
    },
    expel(name) {
      acme.members.set(idOf(name), null);
      world.dispatch("GUILD_MEMBER_REMOVE", { guild_id: acme.id, user: userOf(name) });
    },
    hide(name, channel) {
      const overwrite = { id: idOf(name), type: 1, allow: "0", deny: String(PERMISSIONS.ViewChannel) };
      channelAt(channel).permission_overwrites.push(overwrite);
      world.dispatch("CHANNEL_UPDATE", channelAt(channel));
    },
    closeDms: (name) => void world.closedDms.add(idOf(name)),
    rateLimitNext: (kind, seconds) => void http.faults.limited.set(kind, seconds),
    loseNextResponse() {
      http.faults.lose = true;
    },
    async close() {
      disconnect();
      await http.close();
    },
  };

  return Object.assign(standIn, {
    world,
    disconnect,
    /** As if a few minutes had passed. */
    forgetNonces() {
      for (const message of messages.values()) message.nonce = undefined;
    },
    expireInteractions: interactions.expire,
    botRole: acme.botRole.id,
    /** The labels suggested for the subcommand's first option that has autocomplete. */
    autocomplete: (name, subcommand, typed) => interactions.autocomplete(name, ops, subcommand, typed),
    /** A command in a thread, or with "dm" in the person's DM. */
    commandIn: (place, name, ...words) =>
      interactions.command(name, place === "dm" ? world.dmWith(userOf(name)) : channels.get(place), words),
    /** Adds the bot to another server, which `owner` owns. */
    invite(owner, { id } = {}) {
      const guild = world.addGuild(`${owner}'s server`, owner, { id });
      const channel = world.addChannel(guild, "general");
      world.dispatch("GUILD_CREATE", guild);
      return { space: tagged(guild.id), channel: tagged(channel.id) };
    },
    /** Hides a channel from @everyone. */
    restrict(channel) {
      const overwrite = { id: acme.id, type: 0, allow: "0", deny: String(PERMISSIONS.ViewChannel) };
      channelAt(channel).permission_overwrites.push(overwrite);
      world.dispatch("CHANNEL_UPDATE", channelAt(channel));
    },
    addForum: () => tagged(world.addChannel(acme, "help", FORUM).id),
    archive(thread, { locked = false } = {}) {
      channels.get(thread).thread_metadata.locked = locked;
      world.setArchived(channels.get(thread), true);
    },
    /** Takes a permission from the bot. */
    deny(permission) {
      acme.botRole.permissions = String(BigInt(acme.botRole.permissions) & ~PERMISSIONS[permission]);
      world.dispatch("GUILD_ROLE_UPDATE", { guild_id: acme.id, role: acme.botRole });
    },
  });
}
