// Discord's syntax as plain text, with names in place of ids.
import { ChannelType, type Client, type Guild, PermissionFlagsBits, Routes } from "discord.js";
import { createNames, type Namer, PRIVATE_CHANNEL } from "../common/names.ts";
import { type Api, tolerate } from "./api.ts";
import { tagged } from "./ids.ts";
import { type Message, nameOf, textOf, type User, user } from "./message.ts";

/** Where a text was written, and the people who came with it. */
interface Setting {
  guild?: Guild;
  channel: string;
  people: User[];
  /** Mentions of these are left out. */
  omit?: string[];
}

/** A bot is told the names of channels that neither it nor the reader can open. */
function channelName({ guild, channel: here }: Setting, id: string): string | undefined {
  const channel = guild?.channels.cache.get(id);
  if (!guild || !channel) return PRIVATE_CHANNEL;
  const open =
    channel.type !== ChannelType.PrivateThread &&
    channel.permissionsFor(guild.id)?.has(PermissionFlagsBits.ViewChannel);
  return open || id === here || id === guild.channels.cache.get(here)?.parentId ? channel.name : PRIVATE_CHANNEL;
}

function plain(text: string, setting: Setting, name: Namer): string {
  function wordFor(sigil: string, id: string): string {
    if (sigil === "@&") return name("group", id, setting.guild?.roles.cache.get(id)?.name.replace(/^@/, ""));
    if (sigil === "#") return name("channel", id, channelName(setting, id));
    const person = setting.people.find((one) => one.id === id);
    return name("account", id, person && nameOf(person));
  }
  return text
    .replace(/<(@[!&]?|#)(\d+)>( ?)/g, (_, sigil: string, id: string, space: string) =>
      setting.omit?.includes(id) ? "" : wordFor(sigil, id) + space,
    )
    .replace(/<a?(:\w+:)\d+>/g, "$1")
    .replace(/<(\/[-\w ]+):\d+>/g, "$1")
    .replace(/<t:(-?\d{1,11})(?::[a-z])?>/gi, (_, seconds: string) => new Date(Number(seconds) * 1000).toISOString())
    .trim();
}

export type Reader = ReturnType<typeof createReader>;

export function createReader(api: Api, client: Client) {
  // Roles and channels come by the gateway.
  const names = createNames(tagged, async (kind, id) => {
    const found = kind === "account" ? await api.get(Routes.user(id), user).catch(tolerate()) : undefined;
    return found && nameOf(found);
  });
  const guildAt = (id?: string) => (id ? client.guilds.cache.get(id) : undefined);
  const selfId = async () => (client.user ?? (await api.get(Routes.user(), user))).id;

  return {
    selfId,

    /** How the bot reads messages in one server, or in DMs. */
    async in(guildId: string | undefined) {
      const [self, guild] = [await selfId(), guildAt(guildId)];
      // People often pick the role that Discord made for the bot, instead of the bot.
      const own = [self, guild?.roles.botRoleFor(self)?.id].flatMap((id) => id ?? []);
      function read(said: Message, urgent = false) {
        const setting = { guild, channel: said.channel_id, people: said.mentions, omit: own };
        return names.read((name) => plain(textOf(said), setting, name), urgent);
      }
      return { self, own, read };
    },

    /** A command's options. */
    options(options: Record<string, string>, guildId: string | undefined, channel: string, people: User[]) {
      const setting = { guild: guildAt(guildId), channel, people };
      const write = (name: Namer) => Object.entries(options).map(([key, text]) => [key, plain(text, setting, name)]);
      return names.read((name): Record<string, string> => Object.fromEntries(write(name)), true);
    },
  };
}
