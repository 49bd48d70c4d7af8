// Commands, clicks, picks, forms and autocomplete, on their way to the inbox.
import { setTimeout as sleep } from "node:timers/promises";
import {
  type APIApplicationCommandAutocompleteInteraction,
  type APIApplicationCommandInteractionDataOption,
  type APIInteraction,
  type APIModalSubmission,
  type APIPingInteraction,
  ApplicationCommandOptionType,
  ApplicationCommandType,
  ComponentType,
  InteractionResponseType,
  InteractionType,
  MessageFlags,
} from "discord.js";
import { MAX_CHOICES } from "../../src/messaging/card.ts";
import type { ChatEvent, Inbox, IncomingFile, Place } from "../../src/messaging/port.ts";
import { COMMAND } from "./command.ts";
import { incoming } from "./files.ts";
import { type Ticket, writeHandle } from "./handle.ts";
import { placeIn, THREAD_TYPES, tagged } from "./ids.ts";
import type { Members } from "./members.ts";
import type { Reader } from "./reader.ts";
import { shorten, triggerOf } from "./render.ts";
import type { Responses } from "./responses.ts";

/** Half of what Discord allows. Until then the core can still open a form, which must be the first reply. */
const HOLD_MS = 1500;

export type Interaction = Exclude<APIInteraction, APIPingInteraction>;

/** The message that was clicked, unless only the clicker sees it. */
const lastingCard = ({ message }: Interaction) =>
  message && !((message.flags ?? 0) & MessageFlags.Ephemeral) ? message : undefined;

function placeOf(interaction: Interaction): Place | undefined {
  const { guild_id, channel } = interaction;
  if (!channel) return undefined;
  if (THREAD_TYPES.includes(channel.type) && "parent_id" in channel && channel.parent_id)
    return placeIn(guild_id, channel.parent_id, channel.id);
  // Where no thread could be made, a card is a reply to the question that stands for one.
  const card = lastingCard(interaction);
  return placeIn(guild_id, channel.id, card?.message_reference?.message_id ?? card?.id);
}

function ticketOf(interaction: Interaction): Ticket {
  const { application_id: application, id, token, type, message } = interaction;
  const lasting = lastingCard(interaction);
  const card = lasting && { channel: tagged(lasting.channel_id), id: lasting.id };
  return { application, id, token, card, fromCard: Boolean(message), takesForm: type !== InteractionType.ModalSubmit };
}

function subcommandIn({
  name,
  options = [],
}: {
  name: string;
  options?: APIApplicationCommandInteractionDataOption[];
}) {
  const [chosen] = options;
  if (name !== COMMAND || chosen?.type !== ApplicationCommandOptionType.Subcommand) return undefined;
  return {
    name: chosen.name,
    options: (chosen.options ?? []).filter((option) => option.type === ApplicationCommandOptionType.String),
  };
}

const fieldsIn = ({ components }: APIModalSubmission): Record<string, string> =>
  Object.fromEntries(
    components.flatMap((field) =>
      field.type === ComponentType.Label && field.component.type === ComponentType.TextInput
        ? [[field.component.custom_id, field.component.value]]
        : [],
    ),
  );

const filesIn = ({ components, resolved }: APIModalSubmission): IncomingFile[] =>
  components
    .flatMap((field) =>
      field.type === ComponentType.Label && field.component.type === ComponentType.FileUpload
        ? field.component.values
        : [],
    )
    .flatMap((id) => resolved?.attachments?.[id] ?? [])
    .map((file) => incoming(file));

async function eventOf(
  { type, data, guild_id, channel }: Interaction,
  reader: Reader,
  origin: Pick<ChatEvent, "id" | "account" | "place" | "handle">,
): Promise<ChatEvent | undefined> {
  if (type === InteractionType.ModalSubmit) {
    const files = filesIn(data);
    return {
      ...origin,
      type: "action",
      ...triggerOf(data.custom_id),
      fields: fieldsIn(data),
      ...(files.length > 0 && { files }),
    };
  }
  if (type === InteractionType.MessageComponent) {
    return { ...origin, type: "action", ...triggerOf(data.custom_id, "values" in data ? data.values[0] : undefined) };
  }
  const command = data.type === ApplicationCommandType.ChatInput && subcommandIn(data);
  if (!command) return undefined;
  const typed = Object.fromEntries(command.options.map(({ name, value }) => [name, value]));
  const people = Object.values(data.resolved?.users ?? {});
  const { value: options, mentioned } = await reader.options(typed, guild_id, channel?.id ?? "", people);
  return { ...origin, type: "command", input: { name: command.name, options }, mentioned };
}

export function interactionReceiver(
  inbox: Inbox,
  { members, reader, responses }: { members: Members; reader: Reader; responses: Responses },
  stopped: AbortSignal,
) {
  async function suggest(interaction: APIApplicationCommandAutocompleteInteraction, account: string, place: Place) {
    const command = subcommandIn(interaction.data);
    const typing = command?.options.find(({ focused }) => focused);
    if (!command || !typing) return;
    const found = await inbox.suggest({
      account,
      place,
      command: command.name,
      option: typing.name,
      typed: typing.value,
    });
    const choices = found
      .filter(({ value }) => value.length <= 100)
      .slice(0, MAX_CHOICES)
      .map(({ label, value }) => ({ name: shorten(label, 100), value }));
    await responses.replyFirst(interaction, {
      type: InteractionResponseType.ApplicationCommandAutocompleteResult,
      data: { choices },
    });
  }

  return async (interaction: Interaction): Promise<void> => {
    const { id, guild_id, member } = interaction;
    const [user, place] = [member?.user ?? interaction.user, placeOf(interaction)];
    if (!user || !place) return;
    if (guild_id && member) members.saw(guild_id, user, member);
    const account = tagged(user.id);
    if (interaction.type === InteractionType.ApplicationCommandAutocomplete)
      return suggest(interaction, account, place);

    const ticket = ticketOf(interaction);
    // Stopping cuts the wait short, so that whichever process takes over still has a token that works.
    const held = sleep(HOLD_MS, undefined, { signal: stopped }).catch(() => {});
    const event = await eventOf(interaction, reader, { id, account, place, handle: writeHandle({ account, ticket }) });
    if (!event || !(await inbox.accept(event))) return;
    await held;
    await responses.defer(ticket);
  };
}
