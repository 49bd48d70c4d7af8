// What people do and see in the Slack stand-in.
import { randomUUID } from "node:crypto";
import { controlsOf, textOf, typed } from "./slack-blocks.ts";
import { APP, BOT, CHANNELS, dmOf, groupId, nameOf, onTheWire, TEAM, userId } from "./slack-workspace.ts";

const bare = (id) => id.replace(/^slack:/, "");

export function people({ workspace, emit, deliver, responseUrl, fileHost }) {
  /** The message behind each `Shown`, as it was when read. */
  const snapshots = new WeakMap();

  function write(fields) {
    const message = workspace.store(fields);
    const announce = (attempt) => {
      emit(message, attempt);
      if (message.channel[0] !== "D" && message.text.includes(`<@${BOT}>`))
        emit({ ...message, type: "app_mention" }, attempt);
    };
    announce(0);
    return { id: message.ts, thread: message.thread_ts ?? message.ts, redeliver: () => announce(1) };
  }

  function upload(file) {
    const { id, name, size, mediaType, url } = fileHost.add(file);
    return { id: `F${id}`, name, size, mimetype: mediaType, mode: "hosted", url_private: url };
  }

  /** `fields` go into the message as they are: a subtype, blocks or files. */
  function say(name, text, { thread, bot, channel = CHANNELS[0], files, fields } = {}) {
    const content = bot
      ? {
          subtype: "bot_message",
          bot_id: "B0OTHER",
          username: name,
          attachments: [{ fallback: "alert", text: typed(text) }],
        }
      : { user: userId(name), text: typed(text) };
    const shared = files && { subtype: "file_share", files: files.map(upload) };
    return write({ channel: bare(channel), thread_ts: thread, ...content, ...shared, ...fields });
  }

  function trigger(user) {
    const id = randomUUID();
    workspace.triggers.set(id, { user, at: Date.now() });
    return id;
  }

  function interact(name, payload) {
    const { id, team_id } = workspace.user(userId(name));
    const who = { api_app_id: APP, team: { id: team_id }, user: { id, username: name, team_id } };
    void deliver("interactive", { ...who, trigger_id: trigger(id), ...payload });
  }

  function use(name, shown, label, choose) {
    const message = snapshots.get(shown) ?? workspace.messages.get(shown.id);
    const action = controlsOf(message).map(choose).find(Boolean);
    if (!action) throw new Error(`no "${label}" on the message "${shown.text}"`);
    const { channel, ts, thread_ts, onlyFor } = message;
    const container = { type: "message", message_ts: ts, channel_id: channel, is_ephemeral: Boolean(onlyFor) };
    interact(name, {
      type: "block_actions",
      channel: { id: channel },
      // Slack keeps no ephemeral message, so it can say little about one.
      ...(onlyFor ? { container } : { container: { ...container, thread_ts }, message: onTheWire(message) }),
      response_url: responseUrl({ channel, user: userId(name), ts }),
      actions: [{ ...action, action_ts: workspace.nextTs() }],
    });
  }

  function show(message) {
    const controls = controlsOf(message);
    const shown = {
      id: message.ts,
      thread: message.thread_ts,
      text: textOf(message),
      buttons: controls.filter(({ type }) => type === "button").map(({ text }) => text.text),
      choices: controls.flatMap(({ options = [] }) => options.map(({ text }) => text.text)),
      pinged: [...new Set(message.pinged)].map((id) => (id === "everyone" ? id : nameOf(id))),
    };
    snapshots.set(shown, { ...message });
    return shown;
  }
  const fromBot = (keep) =>
    [...workspace.messages.values()].filter((each) => each.user === BOT && !each.unseen && keep(each)).map(show);

  function changeUser(name, fields) {
    workspace.changeUser(userId(name), fields);
    emit({ type: "user_change", user: workspace.user(userId(name)) });
  }

  return {
    say,
    mention: (name, text, options) => say(name, `<@${BOT}> ${text}`, options),
    dm: (name, text, options) => say(name, text, { ...options, channel: dmOf(userId(name)) }),
    async command(name, ...words) {
      const [channel, user] = [CHANNELS[0], userId(name)];
      const where = { api_app_id: APP, team_id: TEAM, channel_id: channel, user_id: user };
      const reply = { response_url: responseUrl({ channel, user }), trigger_id: trigger(user) };
      void deliver("slash_commands", { command: "/agent", text: typed(words.join(" ")), ...where, ...reply });
    },
    click: (name, shown, label) => use(name, shown, label, (control) => control.text?.text === label && control),
    pick: (name, shown, label) =>
      use(name, shown, label, ({ options, ...control }) => {
        const selected_option = options?.find(({ text }) => text.text === label);
        return selected_option && { ...control, selected_option };
      }),
    form(name) {
      const view = workspace.views.get(userId(name));
      return view && { title: view.title.text, labels: view.blocks.flatMap(({ label }) => label?.text ?? []) };
    },
    submit(name, typedIn, { files = [] } = {}) {
      const view = workspace.views.get(userId(name));
      const values = view.blocks
        .filter(({ element }) => element)
        .map(({ block_id, label, optional, element }) => {
          const value = (typedIn[label.text] ?? element.initial_value) || null;
          const state = element.type === "file_input" ? { files: files.map(upload) } : { value };
          if (!(state.value ?? state.files?.length) && !optional)
            throw new Error(`Slack would not submit the form without "${label.text}"`);
          return [block_id, { [element.action_id]: { type: element.type, ...state } }];
        });
      workspace.views.delete(userId(name));
      interact(name, { type: "view_submission", view: { ...view, state: { values: Object.fromEntries(values) } } });
    },
    edit({ id }, text) {
      const message = workspace.messages.get(id);
      const previous_message = onTheWire(message);
      Object.assign(message, { text: typed(text), edited: { user: message.user, ts: workspace.nextTs() } });
      workspace.changed(message, "message_changed", { message: onTheWire(message), previous_message });
    },
    erase: ({ id }) => workspace.remove(workspace.messages.get(id)),
    tag: (id) => `<${{ U: "@", S: "!subteam^" }[bare(id)[0]] ?? "#"}${bare(id)}>`,

    publicMessages: () => fromBot(({ channel, onlyFor }) => channel[0] !== "D" && !onlyFor),
    privateMessages: (name) =>
      fromBot(({ channel, onlyFor }) => onlyFor === userId(name) || channel === dmOf(userId(name))),

    /** Groups are given by name or by id. */
    setGroups(name, groups) {
      const wanted = groups.map((group) => (group.startsWith("slack:") ? bare(group) : groupId(group)));
      for (const id of new Set([...workspace.groups.keys(), ...wanted])) {
        const members = workspace.groups.get(id) ?? new Set();
        if (members.has(userId(name)) === wanted.includes(id)) continue;
        if (!members.delete(userId(name))) members.add(userId(name));
        workspace.groups.set(id, members);
        emit({ type: "subteam_members_changed", subteam_id: id, team_id: TEAM });
      }
    },
    changeUser,
    expel: (name) => changeUser(name, { deleted: true }),
    hide(name, channel) {
      workspace.hidden.set(bare(channel), [...(workspace.hidden.get(bare(channel)) ?? []), userId(name)]);
    },
    closeDms: (name) => void workspace.closedDms.add(dmOf(userId(name))),
  };
}
