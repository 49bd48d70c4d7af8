// The state of the Slack stand-in: its people and messages.
import { pingsIn, translated } from "./slack-blocks.ts";

export const TEAM = "T0ACME";
export const APP = "A0DEPUTY";
export const BOT = "U0BOT";
export const CHANNELS = ["C0OPS", "C0RANDOM", "C0SHARED"];

export const userId = (name) => `U0${name.toUpperCase()}`;
export const groupId = (name) => `S0${name.toUpperCase()}`;
export const nameOf = (id) => id.slice(2).toLowerCase();
export const exists = (channel) => CHANNELS.includes(channel) || /^[DG]0[A-Z0-9]+$/.test(channel);
export const dmOf = (user) => user.replace(/^U/, "D");

/** A message as the API and events give it, without the stand-in's own notes. */
export const onTheWire = ({ onlyFor, unseen, pinged, ...message }) => ({
  ...message,
  blocks: translated(message.blocks),
});

/** `announce` is given the event for each change to the bot's messages, which Slack sends back to the bot. */
export function createWorkspace(announce) {
  const messages = new Map();
  const overrides = new Map();
  const everyone = new Set([BOT, ...["olivia", "alice", "bob", "carol", "dave"].map(userId)]);
  const hidden = new Map();
  let clock = 0;

  function nextTs() {
    clock = Math.max(clock + 1, Date.now() * 1000);
    return `${Math.floor(clock / 1e6)}.${String(clock % 1e6).padStart(6, "0")}`;
  }

  function store(fields) {
    const message = { type: "message", ts: nextTs(), text: "", ...fields };
    messages.set(message.ts, message);
    return message;
  }

  const lasting = (channel) => [...messages.values()].filter((each) => each.channel === channel && !each.onlyFor);

  function changed(message, subtype, details) {
    if (message.onlyFor) return;
    announce({ type: "message", subtype, hidden: true, channel: message.channel, ts: nextTs(), ...details });
  }

  return {
    messages,
    nextTs,
    store,
    lasting,
    changed,
    /** Slack may send fewer messages than were asked for. */
    longestPage: 1000,
    /** Each user group's members, by id. */
    groups: new Map(),
    /** Who is left out of each private channel. */
    hidden,
    /** A channel holds the usual people, and anyone else whom a test has named. */
    everyone,
    membersOf: (channel) => [...everyone].filter((id) => !hidden.get(channel)?.includes(id)),
    closedDms: new Set(),
    /** Each person's open modal. */
    views: new Map(),
    /** When each unused trigger id was issued, and to whom. */
    triggers: new Map(),

    user(id) {
      everyone.add(id);
      const name = nameOf(id);
      const owner = name === "olivia";
      const rank = { is_owner: owner, is_admin: owner, is_restricted: name === "guest", is_bot: id === BOT };
      const team_id = name === "outsider" ? "T0OTHER" : TEAM;
      const profile = { display_name: name, real_name: name };
      return { id, team_id, name, real_name: name, deleted: false, profile, ...rank, ...overrides.get(id) };
    },
    changeUser: (id, fields) => overrides.set(id, { ...overrides.get(id), ...fields }),

    post({ channel, thread_ts, text, blocks, metadata, files }, onlyFor) {
      // Slack accepts an ephemeral message in a thread that has no replies, and shows it to nobody.
      const unseen = onlyFor && thread_ts && !lasting(channel).some((each) => each.thread_ts === thread_ts);
      const author = { user: BOT, bot_id: "B0BOT", app_id: APP, bot_profile: { name: "Deputy" } };
      const notes = { onlyFor, unseen, pinged: pingsIn({ text, blocks }) };
      const message = store({ channel, thread_ts, text, blocks, metadata, files, ...author, ...notes });
      if (!onlyFor) announce(onTheWire(message));
      return message;
    },
    rewrite(message, { text = "", blocks, metadata = message.metadata }) {
      Object.assign(message, { text, blocks, metadata, pinged: [...message.pinged, ...pingsIn({ text, blocks })] });
      changed(message, "message_changed", { message: onTheWire(message) });
    },
    remove(message) {
      messages.delete(message.ts);
      changed(message, "message_deleted", { deleted_ts: message.ts, previous_message: onTheWire(message) });
    },
  };
}
