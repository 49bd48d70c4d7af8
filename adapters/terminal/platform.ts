import { randomUUID } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Card } from "../../src/messaging/card.ts";
import { inlineCode } from "../../src/messaging/markdown/escape.ts";
import { type Address, type Platform, type Posted, type PostKey, Undeliverable } from "../../src/messaging/port.ts";
import { createBoard, type Message } from "./board.ts";
import { type Conversation, converse, type Settings } from "./conversation.ts";
import { download } from "./files.ts";
import { readHandle } from "./handle.ts";
import { save } from "./save.ts";
import { dmOf, idOf, NEWCOMER, nameOf, ownerOf, seatIn } from "./seat.ts";

/** The same core in a prompt, where one person at the keyboard plays everyone. */
export function terminalPlatform(settings: Settings): Platform {
  const board = createBoard();
  const removed = new Set<string>();
  let conversation: Conversation | undefined;

  function show(message: Message, lasting = true): void {
    if (!conversation) throw new Error("The terminal is not open.");
    if (isDeepStrictEqual(board.get(message.id), message)) return;
    const { screen, seat } = conversation;
    screen.show(board.put(message, lasting, seat()), message.id);
    // No line may be waiting for this message, as when it finishes a turn from before a restart.
    if (!settings.output.isTTY) settings.idle().then(screen.settle, screen.settle);
  }

  async function post(to: Address, card: Card, { key }: PostKey): Promise<Posted> {
    const { channel, thread } = "account" in to ? { channel: dmOf(to.account), thread: undefined } : to;
    // The key is the id, so a second try finds the first.
    if (!board.get(key)) show({ id: key, channel, thread, onlyFor: ownerOf(channel), card });
    return { channel, id: key };
  }

  return {
    name: "terminal",
    dialect: { limit: 100_000, tables: false, headings: 6, defuse: (text) => text },
    pace: { edits: 50, perMs: 1000, perChannel: true, gapMs: 40 },

    async start(inbox) {
      conversation = await converse(settings, inbox, board);
    },
    async stop() {
      conversation?.end();
      conversation = undefined;
    },
    connected: () => conversation !== undefined,
    home: async () => idOf(seatIn((await settings.orgs())[0]).org),

    async profile(account, space) {
      const name = nameOf(account);
      const org = (await settings.orgs()).find((org) => idOf(org.name) === space);
      const admin = space === idOf(NEWCOMER.org) && name === NEWCOMER.person;
      const first = org && seatIn(org).person === name;
      return { name, standing: admin || first || org?.people.includes(name) ? "staff" : "visitor", admin, groups: [] };
    },
    isExternal: async () => false,
    sees: async (account, channel) => (ownerOf(channel) ?? account) === account,
    history: async ({ channel, thread }, span) => board.history(channel, thread, span),
    download,

    post,
    async upload(to, file, key) {
      if (!board.get(key.key)) await post(to, { text: `Saved ${inlineCode(await save(file))}` }, key);
    },
    async edit({ channel, id }, card) {
      if (removed.has(id)) throw new Undeliverable("The message was deleted.");
      // A message from before a restart is unknown here, and is shown afresh.
      show({ id, channel, onlyFor: ownerOf(channel), ...board.get(id), card });
    },
    async remove({ id }) {
      removed.add(id);
      board.remove(id);
      conversation?.screen.hide(id);
    },
    async respond(handle, card, replace) {
      const { account, channel, thread, clicked } = readHandle(handle);
      const replaced = replace && clicked ? board.get(clicked) : undefined;
      if (replaced) show({ ...replaced, card }, !replaced.onlyFor);
      else show({ id: randomUUID(), channel, thread, onlyFor: account, card }, false);
    },
    openForm: async (handle, form) => conversation?.openForm(readHandle(handle), form) ?? false,
    diagnose: async () => [{ subject: "Terminal", detail: "needs no tokens" }],
  };
}
