// The REST routes that take the bot's token. Each is [pattern, handler, the body's schema].
import { guildView } from "./discord-gateway.ts";
import * as limits from "./discord-limits.ts";
import { BOT, DM, FORUM, PERMISSIONS, REPLY, refuse, snowflake, TEXT, THREAD } from "./discord-world.ts";

export function botRoutes(world, gatewayUrl) {
  const { guilds, channels, messages, viewOf } = world;
  const guildAt = (id) => guilds.get(id) ?? refuse(404, 10004, "Unknown Guild");
  const channelAt = (id) => channels.get(id) ?? refuse(404, 10003, "Unknown Channel");
  const userAt = (id) => world.userById(id) ?? refuse(404, 10013, "Unknown User");
  const messagesIn = ({ id }) => [...messages.values()].filter((one) => one.channel_id === id && !one.onlyFor);
  const messageAt = (channel, id) =>
    messagesIn(channelAt(channel)).find((message) => message.id === id) ?? refuse(404, 10008, "Unknown Message");

  function need(permission, { guild_id }) {
    const granted = !guild_id || BigInt(guilds.get(guild_id).botRole.permissions) & PERMISSIONS[permission];
    if (!granted) refuse(403, 50013, "Missing Permissions");
  }

  function post(body, id) {
    const channel = channelAt(id);
    if (channel.type === FORUM) refuse(400, 50008, "Cannot send messages in a non-text channel");
    need(channel.type === THREAD ? "SendMessagesInThreads" : "SendMessages", channel);
    if (body.files) need("AttachFiles", channel);
    if (body.files?.some(({ bytes }) => bytes.length > 10 * 2 ** 20)) refuse(413, 40005, "Request entity too large");
    if (channel.thread_metadata?.locked) refuse(403, 160005, "Thread is locked");
    if (channel.type === DM && world.closedDms.has(channel.recipients[0].id)) {
      refuse(403, 50007, "Cannot send messages to this user");
    }
    const twin = body.enforce_nonce && body.nonce && [...messages.values()].find(({ nonce }) => nonce === body.nonce);
    if (twin) return viewOf(twin);
    const { message_reference } = body;
    const referenced_message = messages.get(message_reference?.message_id);
    const message = world.botPosts(
      channel,
      body,
      referenced_message && { type: REPLY, message_reference, referenced_message },
    );
    if (referenced_message && (body.allowed_mentions?.replied_user ?? !body.allowed_mentions)) {
      message.pinged.add(referenced_message.author.username);
    }
    return viewOf(message);
  }

  function edit(body, channel, id) {
    const message = messageAt(channel, id);
    if (message.author.id !== BOT.id) refuse(403, 50005, "Cannot edit a message authored by another user");
    if (channelAt(channel).thread_metadata?.archived) refuse(400, 50083, "Thread is archived");
    return viewOf(world.botEdits(message, body));
  }

  function startThread({ name }, parent, id) {
    if (channelAt(parent).type !== TEXT) refuse(400, 50024, "Cannot execute action on this channel type");
    messageAt(parent, id);
    need("CreatePublicThreads", channelAt(parent));
    if (channels.has(id)) refuse(400, 160004, "A thread has already been created for this message");
    return world.addThread(channelAt(parent), id, name, BOT);
  }

  function changeThread({ archived }, id) {
    if (channelAt(id).thread_metadata.locked) refuse(403, 160005, "Thread is locked");
    return world.setArchived(channelAt(id), archived);
  }

  function history({ before, limit = 50 }, id) {
    if (limit > 100) refuse(400, 50035, "limit is over 100");
    const earlier = messagesIn(channelAt(id)).filter((message) => !before || BigInt(message.id) < BigInt(before));
    return earlier
      .reverse()
      .slice(0, limit)
      .map((message) => viewOf(message));
  }

  function register(command) {
    const registered = { id: snowflake(), application_id: BOT.id, type: 1, ...command };
    world.commands = [registered, ...world.commands.filter(({ name }) => name !== command.name)];
    return registered;
  }

  const joined = () => [...guilds.values()].sort((a, b) => Number(BigInt(a.id) - BigInt(b.id)));
  const member = (_, guild, id) => world.memberOf(guildAt(guild), userAt(id)) ?? refuse(404, 10007, "Unknown Member");
  return [
    ["GET /gateway/bot", () => ({ url: gatewayUrl(), shards: world.shards, session_start_limit: world.logins })],
    ["GET /applications/@me", () => world.application],
    [`POST /applications/${BOT.id}/commands`, register, limits.command],
    ["GET /users/@me", () => BOT],
    [
      "GET /users/@me/guilds",
      () => joined().map(({ id, name, botRole }) => ({ id, name, permissions: botRole.permissions })),
    ],
    ["GET /users/:id", (_, id) => userAt(id)],
    ["POST /users/@me/channels", ({ recipient_id }) => world.dmWith(userAt(recipient_id))],
    ["GET /guilds/:id", (_, id) => guildView(guildAt(id))],
    ["GET /guilds/:id/members/:id", member],
    ["GET /channels/:id", (_, id) => channelAt(id)],
    ["PATCH /channels/:id", changeThread],
    ["GET /channels/:id/messages", history],
    ["POST /channels/:id/messages", post, limits.newMessage],
    ["GET /channels/:id/messages/:id", (_, channel, id) => viewOf(messageAt(channel, id))],
    ["PATCH /channels/:id/messages/:id", edit, limits.messageEdit],
    ["DELETE /channels/:id/messages/:id", (_, channel, id) => void messages.delete(messageAt(channel, id).id)],
    ["POST /channels/:id/messages/:id/threads", startThread, limits.newThread],
  ];
}
