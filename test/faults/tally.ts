import { answerTo } from "./work.ts";

/** The bot's public messages, by the turn or run that each names. */
function byId(chats) {
  const found = new Map();
  for (const message of chats.flatMap((chat) => chat.publicMessages())) {
    const [id] = /[TR]\d+X/.exec(message.text) ?? [`nothing in ${message.thread}`];
    found.set(id, [...(found.get(id) ?? []), message]);
  }
  return found;
}

/**
 * The ids of what has gone wrong so far. An answer is lost unless it is there whole, in its own thread. Any other message
 * in that thread, even a stray draft, counts as a double. A run's answer is its closing message.
 */
export function tally(chats, { turns, runs, writes }) {
  const messages = byId(chats);
  const about = (id) => messages.get(id) ?? [];
  const saying = (id, words) => about(id).filter(({ text }) => text.includes(words)).length;
  const ids = (list) => list.map(({ id }) => id);
  const answered = ({ id, thread }) => about(id).some((each) => each.thread === thread && each.text === answerTo(id));
  return {
    "lost answers": ids([
      ...turns.filter((turn) => !answered(turn)),
      ...runs.filter(({ id }) => saying(id, `Closed ${id}.`) === 0),
    ]),
    "doubled answers": ids([
      ...turns.filter(({ id, thread }) => about(id).length > 1 || about(`nothing in ${thread}`).length > 0),
      ...runs.filter(({ id }) => saying(id, `Closed ${id}.`) > 1 || saying(id, `Close ${id}?`) > 1),
    ]),
    "doubled writes": ids(runs.filter(({ id }) => writes.get(id) > 1)),
    "lost writes": ids(runs.filter(({ id }) => !writes.has(id))),
  };
}
