import { randomUUID } from "node:crypto";
import { WebSocketServer } from "ws";
import { BOT, THREAD } from "./discord-world.ts";

const [GUILDS, GUILD_MEMBERS, PRESENCES, GUILD_MESSAGES, DIRECT_MESSAGES, CONTENT] = [0, 1, 8, 9, 12, 15].map(
  (bit) => 1 << bit,
);

/** A server as REST gives it. */
export const guildView = ({ id, name, owner_id, roles }) => ({ id, name, owner_id, roles, emojis: [], stickers: [] });

function intentFor(type, data) {
  if (type.startsWith("MESSAGE_")) return data.guild_id ? GUILD_MESSAGES : DIRECT_MESSAGES;
  if (type.startsWith("GUILD_MEMBER_")) return GUILD_MEMBERS;
  return /^(GUILD|CHANNEL|THREAD)_/.test(type) ? GUILDS : 0;
}

/** Sends the world's events to every client that has the intent for them. */
export function serveGateway(world, server, url) {
  const sessions = new Set();

  /** DMs go to the first. */
  const shardOf = (guild = "0") => Number((BigInt(guild) >> 22n) % BigInt(world.shards));

  function payloadOf(type, data, intents) {
    if (type === "GUILD_CREATE") {
      const all = [...world.channels.values()].filter(({ guild_id }) => guild_id === data.id);
      const channels = all.filter(({ type }) => type !== THREAD);
      const threads = all.filter(({ type, thread_metadata }) => type === THREAD && !thread_metadata.archived);
      const members = [world.memberOf(data, BOT)];
      return { ...guildView(data), joined_at: data.joined_at, unavailable: false, channels, threads, members };
    }
    if (type !== "MESSAGE_CREATE" && type !== "MESSAGE_UPDATE") return data;
    const { user, ...member } = (data.guild_id && world.memberOf(world.guilds.get(data.guild_id), data.author)) ?? {};
    const channel_type = world.channels.get(data.channel_id).type;
    return { ...world.viewOf(data, Boolean(intents & CONTENT)), channel_type, member: user && member };
  }

  function send(session, t, data) {
    const needed = intentFor(t, data);
    if ((session.intents & needed) !== needed) return;
    if (t !== "READY" && shardOf(t === "GUILD_CREATE" ? data.id : data.guild_id) !== session.shard) return;
    session.socket.send(JSON.stringify({ op: 0, t, s: ++session.sequence, d: payloadOf(t, data, session.intents) }));
  }

  function identify(socket, { token, intents, shard: [shard, shards] = [0, 1] }) {
    if (shards < world.shards) return socket.close(4011, "Sharding required");
    if (token !== world.token) return socket.close(4004, "Authentication failed");
    const disallowed = GUILD_MEMBERS | PRESENCES | (world.messageContent ? 0 : CONTENT);
    if (intents & disallowed) return socket.close(4014, "Disallowed intent(s)");
    if (--world.logins.remaining < 0) world.refused.push("gateway: too many logins, so the token was reset");
    const session = { socket, intents, shard, sequence: 0 };
    const guilds = [...world.guilds.keys()]
      .filter((id) => shardOf(id) === shard)
      .map((id) => ({ id, unavailable: true }));
    const application = { id: BOT.id, flags: world.application.flags };
    send(session, "READY", {
      v: 10,
      user: BOT,
      guilds,
      application,
      session_id: randomUUID(),
      resume_gateway_url: url,
    });
    for (const guild of world.guilds.values()) send(session, "GUILD_CREATE", guild);
    sessions.add(session);
    socket.on("close", () => sessions.delete(session));
  }

  world.events.on("dispatch", (type, data) => {
    for (const session of sessions) send(session, type, data);
  });
  const gateway = new WebSocketServer({ server }).on("connection", (socket) => {
    socket.on("error", () => {});
    socket.on("message", (frame) => {
      const { op, d } = JSON.parse(frame);
      if (op === 1) socket.send('{"op":11}');
      if (op === 2) identify(socket, d);
      if (op === 6) socket.send('{"op":9,"d":false}');
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));
  });

  return {
    /** Closes every socket with a code, or without one cuts it. */
    disconnect(code) {
      for (const socket of gateway.clients) code ? socket.close(code) : socket.terminate();
    },
  };
}
