// How a person acts in the table's test, and what is stored around it.
import { isDeepStrictEqual } from "node:util";
import { sleep } from "../support/http.ts";
import { ABROAD } from "./cast.ts";

/** All that a command can change. Deleting also takes revisions, which are put back but too large to compare. */
const GOVERNED = "orgs people resources selections budgets approvals connections sessions linkOffers".split(" ");

const keyOf = ({ id, text }) => `${id} ${text}`;

export function stageOf(world) {
  const { chat, core } = world;
  const collection = (name) => core.storage.db.collection(name);
  /** The first two words of every command that was given. */
  const said = new Set<string>();

  /** Runs `act`, and gives what `who` is then shown in private: a message with its buttons, or a form. */
  async function next(who, act, holder = who) {
    // A reply that replaces a card is seen by whoever holds the card.
    const shown = () => [...new Set([who, holder])].flatMap((each) => chat.privateMessages(each));
    const before = new Set(shown().map(keyOf));
    const fresh = () => shown().filter((each) => each.text && !before.has(keyOf(each)));
    const opened = () => chat.form(who);
    await act();
    // The shared `until` looks too seldom for so many steps in a row.
    for (const deadline = Date.now() + 20_000; fresh().length === 0 && !opened(); await sleep(4))
      if (Date.now() > deadline) throw new Error(`no reply to ${who}`);
    await core.runner.idle();
    if (opened()) return { text: "", buttons: [], form: true };
    return fresh().findLast(({ buttons }) => buttons.length > 0) ?? fresh().at(-1);
  }

  const channelOf = (who) => chat.channels[ABROAD.includes(who) ? 1 : 0];
  const mention = (who, text) => chat.mention(who, text, { channel: channelOf(who) });
  const press = (who, card, button, holder?) => next(who, () => chat.click(who, card, button), holder);

  /** Gives a command, and presses each of `buttons` that is then offered. The stand-ins' slash commands are acme's. */
  async function go(who, words, ...buttons) {
    said.add(words.split(" ").slice(0, 2).join(" "));
    let reply = await next(who, () =>
      ABROAD.includes(who) ? mention(who, `agent ${words}`) : chat.command(who, ...words.split(" ")),
    );
    for (const button of buttons) if (reply.buttons.includes(button)) reply = await press(who, reply, button);
    return reply;
  }

  async function fill(who, words, values) {
    const reply = await go(who, words, "Open the form");
    return reply.form ? next(who, () => chat.submit(who, values)) : reply;
  }

  const all = (name) => collection(name).find({}, { sort: "_id" }).toArray();
  const byHash = new Map();

  /** Most attempts change little, so a collection is fetched only when its hash is new. */
  async function read() {
    const { collections } = await core.storage.db.command({ dbHash: 1, collections: GOVERNED });
    const entries = GOVERNED.map(async (name) => {
      const key = `${name} ${collections[name]}`;
      if (!byHash.has(key)) byHash.set(key, await all(name));
      return [name, byHash.get(key)];
    });
    return Object.fromEntries(await Promise.all(entries));
  }

  /** Gives a way to put everything back as it is now. */
  async function checkpoint() {
    const [kept, revisions] = await Promise.all([read(), all("revisions")]);
    async function putBack(name, wanted, found) {
      const differing = (some, others) =>
        some.filter((one) => !others.some((other) => other._id === one._id && isDeepStrictEqual(one, other)));
      const writes = [
        ...differing(found, wanted).map(({ _id }) => ({ deleteOne: { filter: { _id } } })),
        ...differing(wanted, found).map((document) => ({ insertOne: { document } })),
      ];
      if (writes.length > 0) await collection(name).bulkWrite(writes);
    }
    async function restore(now) {
      const changed = GOVERNED.filter((name) => kept[name] !== now[name]);
      await Promise.all(changed.map((name) => putBack(name, kept[name], now[name])));
      if (!changed.includes("resources")) return;
      const left = new Set(await collection("revisions").distinct("_id"));
      await putBack(
        "revisions",
        revisions.filter(({ _id }) => !left.has(_id)),
        [],
      );
    }
    return { kept, restore };
  }

  /** Empties the stand-in, so that what it shows is from one attempt alone. */
  const forget = () => (chat.workspace ?? chat.world).messages.clear();

  return { world, chat, said, next, mention, press, go, fill, read, checkpoint, forget };
}
