// A post whose outcome is unknown. Its nonce finds it for a few minutes, but Discord does not store that with the message.
import { LRUCache } from "lru-cache";
import { type Api, tolerate } from "./api.ts";
import { latestIn } from "./history.ts";
import { idAt } from "./ids.ts";
import { attachmentsOf, type Message } from "./message.ts";
import type { Outage } from "./outages.ts";
import type { Reader } from "./reader.ts";

/** What tells one of the bot's messages from another. */
export interface Likeness {
  content?: string;
  components?: { type?: number; custom_id?: string | null; components?: Likeness["components"] }[];
  sizes?: number[];
  replyTo?: string;
}

const controlsIn = (components: Likeness["components"] = []): string[] =>
  components.flatMap((one) => one.custom_id ?? controlsIn(one.components));

const print = ({ content = "", components, sizes = [], replyTo }: Likeness): string =>
  JSON.stringify([content.trim(), controlsIn(components), sizes, replyTo]);

const printOf = (said: Message): string =>
  print({ ...said, sizes: attachmentsOf(said).map(({ size }) => size), replyTo: said.referenced_message?.id });

/**
 * A try is repeated later than a nonce lasts only if no replica ran in between. So its message is looked for only at the
 * edge of such an outage, where the same words are unlikely to be another post's.
 */
export function earlierFinder(api: Api, reader: Reader, recentOutage: () => Promise<Outage | undefined> | undefined) {
  /** The key that each message was taken for, so that it stands for no second post. */
  const claims = new LRUCache<string, string>({ max: 10_000 });

  return async (channel: string, likeness: Likeness, key: string): Promise<string | undefined> => {
    const outage = await recentOutage();
    if (!outage) return undefined;
    const span = { after: idAt(outage.from), before: idAt(outage.to) };
    const [self, messages = []] = await Promise.all([reader.selfId(), latestIn(api, channel, span).catch(tolerate())]);
    const found = messages.find(
      (said) => said.author.id === self && printOf(said) === print(likeness) && (claims.get(said.id) ?? key) === key,
    );
    if (found) claims.set(found.id, key);
    return found?.id;
  };
}

export type FindEarlier = ReturnType<typeof earlierFinder>;
