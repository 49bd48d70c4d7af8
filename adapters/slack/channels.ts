// Who is in a channel, and whether another company is.
import { z } from "zod";
import type { Platform } from "../../src/messaging/port.ts";
import { PRIVATE_CHANNEL } from "../common/names.ts";
import { type SlackApi, tolerate } from "./api.ts";
import { cached } from "./cached.ts";
import { bare, isDm } from "./ids.ts";
import { dmOf } from "./posts.ts";

const PAGE = 1000;
/** Few, since one list can hold a whole company. */
const MOST_ROSTERS = 200;
/** A private channel that the bot is not in, or an app that lacks the scope for this kind of channel. */
const unreadable = tolerate("channel_not_found", "missing_scope");
const noDm = tolerate("user_not_found", "user_not_visible", "user_disabled", "cannot_dm_bot");

const flag = z.boolean().default(false);
const info = z.object({
  channel: z.object({
    name: z.string().optional(),
    is_private: flag,
    is_mpim: flag,
    is_ext_shared: flag,
    is_pending_ext_shared: flag,
    pending_shared: z.array(z.string()).default([]),
  }),
});
const page = z.object({ members: z.array(z.string()).default([]) });

export interface Channels extends Pick<Platform, "isExternal" | "sees"> {
  /** The name that any member of the workspace may know it by. */
  nameOf(id: string): Promise<string | undefined>;
}

export function channels(api: SlackApi): Channels {
  const kinds = cached(async (id) => {
    const answer = await api.conversations.info({ channel: id }).catch(unreadable);
    // What cannot be read gets the answers that give the least away.
    if (!answer) return { readable: false, open: false, external: true };
    const { name, is_private, is_mpim, is_ext_shared, is_pending_ext_shared, pending_shared } =
      info.parse(answer).channel;
    const external = is_ext_shared || is_pending_ext_shared || pending_shared.length > 0;
    return { readable: true, name, open: !is_private && !is_mpim, external };
  });

  const rosters = cached(async (channel) => {
    const members = new Set<string>();
    for await (const answer of api.paginate("conversations.members", { channel, limit: PAGE })) {
      for (const member of page.parse(answer).members) members.add(member);
    }
    return members;
  }, MOST_ROSTERS);

  return {
    async nameOf(id) {
      const { open, name } = await kinds.get(id);
      return open ? name : PRIVATE_CHANNEL;
    },
    isExternal: async (channel) => !isDm(channel) && (await kinds.get(bare(channel))).external,

    /** Any full member can read a public channel, but a mention there notifies only those who have joined it. */
    async sees(account, channel) {
      // Asking whose DM this is would take one more scope.
      if (isDm(channel)) return (await dmOf(api, account).catch(noDm)) === bare(channel);
      const { readable, open } = await kinds.get(bare(channel));
      const members = readable && (await rosters.get(bare(channel)).catch(unreadable));
      if (!members) return false;
      // A channel that the bot posts in has at least the bot, so an empty list says nothing.
      return members.size ? members.has(bare(account)) : open;
    },
  };
}
