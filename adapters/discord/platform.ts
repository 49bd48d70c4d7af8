import { once, setMaxListeners } from "node:events";
import { Events, GatewayDispatchEvents, IntentsBitField, Routes } from "discord.js";
import type { Inbox, Platform } from "../../src/messaging/port.ts";
import type { Log } from "../../src/runtime/log.ts";
import { Problem } from "../../src/runtime/problem.ts";
import { createApi, patiently } from "./api.ts";
import { intentsFor, inviteUrl, readApplication, troubleWith } from "./application.ts";
import { createCatchUp } from "./catch-up.ts";
import { createChannels } from "./channels.ts";
import { createClient, type DiscordSettings, isConnected, shardsUntil } from "./client.ts";
import { commandDefinition } from "./command.ts";
import { diagnose } from "./diagnose.ts";
import { earlierFinder } from "./earlier.ts";
import { downloads } from "./files.ts";
import { readHistory } from "./history.ts";
import { interactionReceiver } from "./interaction-events.ts";
import { loginPacer } from "./logins.ts";
import { createMembers } from "./members.ts";
import { messageReceiver } from "./message-events.ts";
import { type Outages, watchOutages } from "./outages.ts";
import { createPosts } from "./posts.ts";
import { createReader } from "./reader.ts";
import { dialect } from "./render.ts";
import { createResponses } from "./responses.ts";
import { createThreads } from "./threads.ts";

/** Events come by the gateway. All else is plain REST, and so works before `start`, after `stop` and in any process. */
export function discordPlatform(settings: DiscordSettings, log: Log): Platform {
  const token = settings.token.replace(/^Bot\s+/i, "");
  const client = createClient(settings);
  const api = createApi(client.rest.setToken(token));
  const reader = createReader(api, client);
  const threads = createThreads(api, client, reader);
  let outages: Outages | undefined;
  let catchUp: ReturnType<typeof createCatchUp> | undefined;
  const findEarlier = earlierFinder(api, reader, () => outages?.recent());
  const posts = createPosts(api, threads, findEarlier);
  const members = createMembers(api, client);
  const responses = createResponses(api, posts);
  const stopping = new AbortController();
  const stopped = stopping.signal;
  setMaxListeners(0, stopped);
  /** With the time at which each began, oldest first. */
  const handling = new Map<Promise<void>, number>();

  /** Takes events as Discord sent them, since the client's own objects rely on the caches that are turned off. */
  function listen<Payload>(event: GatewayDispatchEvents, receive: (payload: Payload) => Promise<void>): void {
    client.ws.on(event, (payload: Payload) => {
      const handled = receive(payload)
        .catch((err: unknown) => log.error({ err, event }, "could not handle a Discord event"))
        .finally(() => handling.delete(handled));
      handling.set(handled, Date.now());
    });
  }

  async function connect(inbox: Inbox): Promise<void> {
    const { marks } = inbox;
    outages = marks && watchOutages(marks);
    // Before connecting, so that nothing is lost between the very first start and its mark.
    await outages?.heardUntil();
    const application = await patiently(() => readApplication(api), stopped);
    const pacer = loginPacer(api, log, stopped);
    await pacer.due();
    const body = commandDefinition(inbox.commands);
    await patiently(() => api.post(Routes.applicationCommands(application.id), { body }), stopped);

    const parts = { api, client, log, members, posts, reader, responses, threads };
    const messages = messageReceiver(inbox, parts, stopped);
    listen(GatewayDispatchEvents.MessageCreate, messages.created);
    listen(GatewayDispatchEvents.MessageUpdate, messages.updated);
    listen(GatewayDispatchEvents.MessageDelete, messages.deleted);
    listen(GatewayDispatchEvents.MessageDeleteBulk, messages.deleted);
    listen(GatewayDispatchEvents.InteractionCreate, interactionReceiver(inbox, parts, stopped));
    if (marks && outages) {
      const inHandSince = () => handling.values().next().value ?? Date.now();
      catchUp = createCatchUp({ ...parts, marks, messages, outages, inHandSince }, stopped);
      listen(GatewayDispatchEvents.MessageCreate, catchUp.note);
    }
    client.on(Events.Error, (err) => log.error({ err }, "the Discord client failed"));
    client.on(Events.ShardError, (err) => log.warn({ err }, "the connection to Discord failed"));
    client.on(Events.ShardDisconnect, ({ code }) =>
      log.error({ code }, "Discord closed the connection for good; run `deputy doctor`, then restart"),
    );
    client.options.intents = new IntentsBitField(intentsFor(application));
    client.options.ws = {
      ...client.options.ws,
      buildIdentifyThrottler: () => pacer,
      buildStrategy: shardsUntil(stopped),
    };
    await Promise.all([once(client, Events.ClientReady, { signal: stopped }), client.login(token)]);
    if (!client.guilds.cache.size) log.warn({ invite: inviteUrl(application) }, "the Discord bot is in no server yet");
  }

  async function stop(): Promise<void> {
    await client.destroy();
    // Destroying forgets the token, which replies that are still being written need.
    client.rest.setToken(token);
    stopping.abort();
    await Promise.all([...handling.keys(), catchUp?.ended()]);
  }

  return {
    name: "discord",
    dialect,
    pace: { edits: 5, perMs: 5000, perChannel: true, gapMs: 1000 },
    start: (inbox) =>
      connect(inbox).catch(async (cause: unknown) => {
        if (stopped.aborted) throw cause;
        await stop();
        const { detail, fix } = troubleWith(cause);
        throw new Problem(`${detail} ${fix}`, { cause });
      }),
    stop,
    connected: () => isConnected(client),
    home: () => patiently(members.home, stopped),
    profile: members.profile,
    ...createChannels(api, members),
    history: (place, span) => readHistory(api, reader, place, span),
    ...downloads(api, settings.apiUrl),
    post: posts.post,
    upload: posts.upload,
    edit: posts.edit,
    remove: posts.remove,
    respond: responses.respond,
    openForm: responses.openForm,
    diagnose: () => diagnose(api),
  };
}
