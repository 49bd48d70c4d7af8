// The Web API methods of the Slack stand-in. Each returns its result, or `{ error }`.
import { faultIn, modal } from "./slack-blocks.ts";
import { BOT, CHANNELS, dmOf, exists, nameOf, onTheWire, TEAM } from "./slack-workspace.ts";

/** The scope that each method needs. Reading a conversation needs the one for its kind. */
export function scopeFor(method, { channel = "", view }, { hidden }) {
  if (method === "files.info" || view?.blocks.some(({ element }) => element?.type === "file_input"))
    return "files:read";
  if (method.startsWith("chat.")) return "chat:write";
  if (method.startsWith("files.")) return "files:write";
  const kind = { D: "im", G: "mpim" }[channel[0]] ?? (hidden.has(channel) ? "groups" : "channels");
  if (/^conversations\.(history|replies)$/.test(method)) return `${kind}:history`;
  if (/^conversations\.(info|members)$/.test(method)) return `${kind}:read`;
  return { "conversations.open": "im:write", "users.info": "users:read", "usergroups.list": "usergroups:read" }[method];
}

/** Slack may send fewer members than were asked for. */
const LONGEST_PAGE = 100;

function page(all, { cursor = "0", limit = "100", oldest = "0", latest = "9", include_all_metadata }, longest) {
  // The root of a thread comes whatever the range.
  const messages = all.filter(({ ts, thread_ts }, at) => (ts > oldest && ts < latest) || (at === 0 && !thread_ts));
  if (Number(limit) > 999) return { error: "invalid_arguments" };
  const end = Number(cursor) + Math.min(Number(limit), longest);
  const has_more = end < messages.length;
  const read = ({ channel, metadata, ...message }) => ({
    ...onTheWire(message),
    metadata: include_all_metadata === "true" ? metadata : metadata && { event_type: metadata.event_type },
  });
  const response_metadata = { next_cursor: has_more ? String(end) : "" };
  return { messages: messages.slice(Number(cursor), end).map(read), has_more, response_metadata };
}

export function webApi(workspace, socketUrl) {
  const inChannel = (method) => (args) => (exists(args.channel) ? method(args) : { error: "channel_not_found" });

  function post(args, onlyFor) {
    const error = faultIn(args);
    if (error) return { error };
    const message = workspace.post(args, onlyFor);
    return onlyFor
      ? { message_ts: message.ts }
      : { channel: args.channel, ts: message.ts, message: onTheWire(message) };
  }

  /** An ephemeral message can be reached only through a response URL. */
  const onOwnMessage = (refusal, method) =>
    inChannel((args) => {
      const message = workspace.messages.get(args.ts);
      if (message?.channel !== args.channel || message.onlyFor) return { error: "message_not_found" };
      if (message.user !== BOT) return { error: refusal };
      return method(message, args) ?? { channel: args.channel, ts: args.ts };
    });

  return {
    "auth.test": () => ({
      team: "Acme",
      team_id: TEAM,
      user: "deputy",
      user_id: BOT,
      bot_id: "B0BOT",
      is_enterprise_install: false,
    }),
    "apps.connections.open": () => ({ url: socketUrl() }),
    "users.info": ({ user }) =>
      /^U0[A-Z0-9]+$/.test(user) ? { user: workspace.user(user) } : { error: "user_not_found" },
    "usergroups.list": ({ include_users }) => ({
      usergroups: Array.from(workspace.groups, ([id, users]) => ({
        id,
        handle: nameOf(id),
        users: include_users === "true" ? [...users] : undefined,
      })),
    }),
    "conversations.open": ({ users }) => ({ channel: { id: dmOf(users) } }),
    "conversations.info": inChannel(({ channel: id }) => {
      const is_mpim = id[0] === "G";
      const sharing = { is_ext_shared: id === CHANNELS.at(-1), is_pending_ext_shared: false, pending_shared: [] };
      return {
        channel: { id, name: nameOf(id), is_mpim, is_private: is_mpim || workspace.hidden.has(id), ...sharing },
      };
    }),
    "conversations.members": inChannel(({ channel, cursor = "0", limit = "100" }) => {
      if (Number(limit) > 1000) return { error: "invalid_arguments" };
      const members = workspace.membersOf(channel);
      const end = Number(cursor) + Math.min(Number(limit), LONGEST_PAGE);
      const response_metadata = { next_cursor: end < members.length ? String(end) : "" };
      return { members: members.slice(Number(cursor), end), response_metadata };
    }),
    "conversations.history": inChannel((args) =>
      page(
        workspace
          .lasting(args.channel)
          .filter((each) => !each.thread_ts)
          .reverse(),
        args,
        workspace.longestPage,
      ),
    ),
    "conversations.replies": inChannel((args) => {
      const thread = workspace.lasting(args.channel).filter((each) => [each.ts, each.thread_ts].includes(args.ts));
      return thread.length ? page(thread, args, workspace.longestPage) : { error: "thread_not_found" };
    }),
    "chat.postMessage": (args) => {
      const channel = dmOf(args.channel ?? "");
      if (workspace.closedDms.has(channel)) return { error: "messages_tab_disabled" };
      return inChannel(post)({ ...args, channel });
    },
    "chat.postEphemeral": inChannel((args) => (args.user ? post(args, args.user) : { error: "invalid_arguments" })),
    "chat.update": onOwnMessage("cant_update_message", (message, args) => {
      const error = args.text?.length > 4000 ? "msg_too_long" : faultIn(args);
      return error ? { error } : workspace.rewrite(message, args);
    }),
    "chat.delete": onOwnMessage("cant_delete_message", workspace.remove),
    "views.open": ({ trigger_id, view }) => {
      if (!modal.safeParse(view).success) return { error: "invalid_arguments" };
      const trigger = workspace.triggers.get(trigger_id);
      if (!workspace.triggers.delete(trigger_id)) return { error: "exchanged_trigger_id" };
      if (Date.now() - trigger.at > 3000) return { error: "expired_trigger_id" };
      const opened = { ...view, id: `V${workspace.nextTs()}`, team_id: TEAM };
      workspace.views.set(trigger.user, opened);
      return { view: opened };
    },
  };
}

/** Answers through a response URL, which is good for five uses. Returns an error code, if any. */
export function respond(workspace, target, body) {
  if (++target.uses > 5) return "used_url";
  if (typeof body.replace_original !== "boolean") return "invalid_arguments";
  const error = faultIn(body);
  if (error) return error;
  const clicked = workspace.messages.get(target.ts);
  if (clicked && body.replace_original) workspace.rewrite(clicked, body);
  else
    workspace.post({ ...body, channel: target.channel }, body.response_type === "in_channel" ? undefined : target.user);
}
