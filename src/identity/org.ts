import { Schema } from "mongoose";
import { uniqueWhereSet } from "../runtime/mongo/collection.ts";

export interface Org {
  _id: string;
  name: string;
  /** Workspaces and servers. */
  spaces: string[];
  /** Single channels, which win over a space's org, each with the id of its default agent and the posts that it answers unasked. */
  channels: { id: string; agent?: string; listen?: "bots" | "all"; open?: boolean }[];
  /** Channels that admins have bound to it in chat. Any manifest's `channels` win over them. */
  bound?: string[];
  /** Default agents that admins have set in chat, for channels whose manifest names none. */
  defaults?: { id: string; agent: string }[];
  groups: { name: string; principals: string[] }[];
  /** Holding one of these makes a person a member. */
  discordRoles: string[];
  /** Auto's settings, which the agent layer reads. */
  auto: Record<string, unknown>;
  /** The operator's limits, which admins may lower. */
  budget?: { tokensPerDay?: number; tokensPerPersonPerDay?: number };
  /** The manifest that defines it. Without one this is the default org, which follows the platforms. */
  source?: string;
}

export const DEFAULT_ORG = "default";

const channel = new Schema<Org["channels"][number]>(
  { id: String, agent: String, listen: String, open: Boolean },
  { _id: false, id: false },
);
const group = new Schema<Org["groups"][number]>({ name: String, principals: [String] }, { _id: false });

export const orgSchema = new Schema<Org>(
  {
    _id: String,
    name: String,
    spaces: [String],
    channels: [channel],
    bound: { type: [String], default: undefined },
    defaults: { type: [channel], default: undefined },
    groups: [group],
    discordRoles: [String],
    auto: Schema.Types.Mixed,
    budget: Schema.Types.Mixed,
    source: String,
  },
  { minimize: false },
)
  .index({ name: 1 }, { unique: true })
  .index({ bound: 1 }, uniqueWhereSet("bound"))
  .index({ discordRoles: 1 })
  .index({ source: 1 }, { sparse: true })
  .index({ spaces: 1 }, uniqueWhereSet("spaces"))
  .index({ "channels.id": 1 }, uniqueWhereSet("channels.id"));

export const emptyOrg = (_id: string, name: string): Org => ({
  _id,
  name,
  spaces: [],
  channels: [],
  groups: [],
  discordRoles: [],
  auto: {},
});

/** The id of a channel's default agent. */
export const defaultAgentIn = ({ channels, defaults }: Org, channel: string): string | undefined =>
  channels.find(({ id }) => id === channel)?.agent ?? defaults?.find(({ id }) => id === channel)?.agent;

/** `slack:U0OLIVIA` is on `slack`. */
export const platformOf = (id: string): string => id.slice(0, id.indexOf(":"));
