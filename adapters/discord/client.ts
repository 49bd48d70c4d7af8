import {
  Client,
  DefaultRestOptions,
  Options,
  type RateLimitData,
  type RESTOptions,
  SimpleShardingStrategy,
  Status,
  type WebSocketOptions,
} from "discord.js";

export interface DiscordSettings {
  token: string;
  /** Ends in `/api`, with no version. */
  apiUrl?: string;
}

const LONGEST_QUEUED_MS = 500;
/** The longest that any request may take. Those without a file bring a shorter deadline. */
export const UPLOAD_MS = 60_000;

/** A wait on a route's bucket is in `timeToReset`, and a 429's is in `retryAfter`. */
export const waitOf = ({ timeToReset, retryAfter }: RateLimitData): number => Math.max(timeToReset, retryAfter);

/**
 * discord.js has an older undici than Deputy, and sends through the pool of whichever was loaded first. The newer cannot
 * read a form that the older hands it, so a form is encoded here.
 */
const makeRequest: RESTOptions["makeRequest"] = async (url, init) => {
  if (!(init.body instanceof FormData)) return DefaultRestOptions.makeRequest(url, init);
  const form = new Response(init.body);
  const headers = { ...init.headers, ...Object.fromEntries(form.headers) };
  return DefaultRestOptions.makeRequest(url, { ...init, headers, body: await form.arrayBuffer() });
};

/** A client that remembers servers, roles and channels, and nothing that grows with traffic. */
export function createClient({ apiUrl }: DiscordSettings): Client {
  const onlySelf = {
    maxSize: 0,
    keepOverLimit: ({ id, client }: { id: string; client: Client }) => id === client.user?.id,
  };
  return new Client({
    // Which intents may be asked for is known only once the application has been read.
    intents: [],
    shards: "auto",
    makeCache: Options.cacheWithLimits({
      UserManager: onlySelf,
      GuildMemberManager: onlySelf,
      MessageManager: 0,
      ThreadMemberManager: 0,
      GuildEmojiManager: 0,
      GuildStickerManager: 0,
    }),
    // This sweeps archived threads, and Discord caps the active ones.
    sweepers: { threads: { interval: 600, lifetime: 600 } },
    rest: {
      ...(apiUrl && { api: apiUrl.replace(/\/+$/, "") }),
      makeRequest,
      retries: 0,
      timeout: UPLOAD_MS,
      offset: 0,
      handlerSweepInterval: 60_000,
      rejectOnRateLimit: (limit) => waitOf(limit) > LONGEST_QUEUED_MS,
    },
  });
}

/** `isReady` alone stays true while a shard is reconnecting. */
export const isConnected = (client: Client): boolean =>
  client.isReady() && client.ws.shards.every(({ status }) => status === Status.Ready);

/**
 * A shard that is destroyed between two tries at reconnecting goes on trying for ever. Each try begins by reading its
 * session, so once stopped that read never ends.
 */
export const shardsUntil =
  (stopped: AbortSignal): WebSocketOptions["buildStrategy"] =>
  (manager) => {
    const { retrieveSessionInfo } = manager.options;
    manager.options.retrieveSessionInfo = (shard) =>
      stopped.aborted ? new Promise(() => {}) : retrieveSessionInfo(shard);
    return new SimpleShardingStrategy(manager);
  };
