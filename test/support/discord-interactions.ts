// Commands, clicks and forms: what people do, and the routes through which the bot answers.
import { randomUUID } from "node:crypto";
import * as limits from "./discord-limits.ts";
import { BOT, EPHEMERAL, LOADING, refuse, snowflake } from "./discord-world.ts";
import { until } from "./http.ts";

const [COMMAND, COMPONENT, AUTOCOMPLETE, SUBMIT] = [2, 3, 4, 5];
const [MESSAGE, DEFERRED_MESSAGE, DEFERRED_UPDATE, UPDATE, CHOICES, MODAL] = [4, 5, 6, 7, 8, 9];
const FILE_UPLOAD = 19;

function allowedReplies({ type, message }) {
  if (type === AUTOCOMPLETE) return [CHOICES];
  return [
    MESSAGE,
    DEFERRED_MESSAGE,
    ...(message ? [DEFERRED_UPDATE, UPDATE] : []),
    ...(type === SUBMIT ? [] : [MODAL]),
  ];
}

export const controlsOf = ({ components }) => components.flatMap((row) => row.components);

export function createInteractions(world) {
  const [interactions, forms] = [new Map(), new Map()];

  function interact(name, channel, type, data, message) {
    const [id, token, user] = [snowflake(), randomUUID(), world.userOf(name)];
    const interaction = { name, channel, type, message, original: message?.id, at: Date.now() };
    interactions.set(token, interaction);
    const { guild_id } = channel;
    const who = guild_id
      ? { guild_id, member: { ...world.memberOf(world.guilds.get(guild_id), user), user, permissions: "0" } }
      : { user };
    const install = {
      application_id: BOT.id,
      entitlements: [],
      authorizing_integration_owners: {},
      app_permissions: "0",
    };
    const where = { channel, channel_id: channel.id, message: message && world.viewOf(message) };
    world.dispatch("INTERACTION_CREATE", { id, token, type, data, version: 1, ...who, ...install, ...where });
    return interaction;
  }

  const answer = ({ name, channel }, body) =>
    world.botPosts(channel, body, body.flags & EPHEMERAL ? { onlyFor: name } : {});
  const original = (interaction) => world.messages.get(interaction.original) ?? refuse(404, 10008, "Unknown Message");

  function callback({ type, data = {} }, _id, token) {
    const interaction = interactions.get(token) ?? refuse(404, 10062, "Unknown interaction");
    if (interaction.answered) refuse(400, 40060, "Interaction has already been acknowledged");
    if (Date.now() - interaction.at > 3000) {
      world.refused.push("interaction: not acknowledged in 3 s");
      refuse(404, 10062, "Unknown interaction");
    }
    if (!allowedReplies(interaction).includes(type))
      refuse(400, 50035, `reply ${type} to interaction ${interaction.type}`);
    if (type === MESSAGE) interaction.original = answer(interaction, data).id;
    if (type === DEFERRED_MESSAGE) interaction.original = answer(interaction, { flags: data.flags | LOADING }).id;
    if (type === UPDATE) world.botEdits(original(interaction), data);
    if (type === CHOICES) interaction.choices = data.choices;
    if (type === MODAL) forms.set(interaction.name, { ...data, from: interaction });
    interaction.answered = true;
  }

  function webhook(token) {
    const interaction = interactions.get(token) ?? refuse(401, 50027, "Invalid Webhook Token");
    return interaction.answered ? interaction : refuse(404, 10015, "Unknown Webhook");
  }

  /** The first follow-up to a deferred reply fills that reply in, and is as private as it was. */
  function followUp(body, token) {
    const interaction = webhook(token);
    const first = world.messages.get(interaction.original);
    return world.viewOf(first?.flags & LOADING ? world.botEdits(first, body) : answer(interaction, body));
  }

  /** Uses `/agent subcommand`, with the options that `fill` makes of those that were registered. */
  async function invoke(name, channel, type, subcommand, fill) {
    const { id, options } = await until("registered /agent", () => world.commands.find(({ name }) => name === "agent"));
    const declared = options.find((option) => option.name === subcommand);
    if (!declared) throw new Error(`no subcommand "${subcommand}" is registered`);
    const chosen = { type: 1, name: subcommand, options: fill(declared.options ?? []) };
    return interact(name, channel, type, { id, name: "agent", type: 1, options: [chosen] });
  }

  const use = (name, message, data) =>
    void interact(name, world.channels.get(message.channel_id), COMPONENT, data, message);

  return {
    routes: [
      ["POST /interactions/:id/:token/callback", callback, limits.callback],
      [`POST /webhooks/${BOT.id}/:token`, followUp, limits.newMessage],
      [
        `PATCH /webhooks/${BOT.id}/:token/messages/@original`,
        (body, token) => world.viewOf(world.botEdits(original(webhook(token)), body)),
        limits.messageEdit,
      ],
    ],
    /** As if a quarter of an hour had passed. */
    expire: () => interactions.clear(),

    /** Each option takes a word, and the last takes the rest. */
    async command(name, channel, [subcommand, ...words]) {
      const valueAt = (at, all) => (at === all.length - 1 ? words.slice(at).join(" ") : words[at]);
      await invoke(name, channel, COMMAND, subcommand, (all) =>
        all.slice(0, words.length).map(({ type, name }, at) => ({ type, name, value: valueAt(at, all) })),
      );
    },
    async autocomplete(name, channel, subcommand, value) {
      const interaction = await invoke(name, channel, AUTOCOMPLETE, subcommand, (all) => [
        { type: 3, name: all.find((option) => option.autocomplete).name, value, focused: true },
      ]);
      return (await until("suggestions", () => interaction.choices)).map((choice) => choice.name);
    },
    click(name, message, label) {
      const { custom_id } = controlsOf(message).find((control) => control.label === label);
      use(name, message, { custom_id, component_type: 2 });
    },
    pick(name, message, label) {
      const { custom_id, options } = controlsOf(message).find((control) => control.options);
      use(name, message, { custom_id, component_type: 3, values: [options.find((one) => one.label === label).value] });
    },
    form(name) {
      const form = forms.get(name);
      return form && { title: form.title, labels: form.components.map(({ label }) => label) };
    },
    submit(name, values, { files = [] } = {}) {
      const { custom_id, components, from } = forms.get(name);
      const attachments = Object.fromEntries(files.map(world.attach).map((file) => [file.id, file]));
      const filled = components.map(({ label, component: { type, custom_id, value = "", required = true } }) => {
        const state = type === FILE_UPLOAD ? { values: Object.keys(attachments) } : { value: values[label] ?? value };
        if (required && !(state.value ?? state.values).length) throw new Error(`"${label}" is required`);
        return { type: 18, component: { type, custom_id, ...state } };
      });
      forms.delete(name);
      interact(name, from.channel, SUBMIT, { custom_id, components: filled, resolved: { attachments } }, from.message);
    },
  };
}
