import { type ChannelType, Constants, SnowflakeUtil } from "discord.js";
import type { Place } from "../../src/messaging/port.ts";

const PREFIX = "discord:";

/** A snowflake as the core spells it. */
export const tagged = (id: string): string => PREFIX + id;

export const bare = (id: string): string => id.replace(PREFIX, "");

export const isLater = (id: string, than: string): boolean => BigInt(id) > BigInt(than);

export const newestFirst = (a: string, b: string): number => Number(BigInt(b) - BigInt(a));

/** Every id made at `time` or later is later than this one. */
export const idAt = (time: number): string => String(((BigInt(time) - SnowflakeUtil.epoch) << 22n) - 1n);

/** Without a server, the channel is a DM, and Discord's DMs have no threads. */
export function placeIn(guild: string | undefined, channel: string, thread: string | undefined): Place {
  if (!guild) return { channel: tagged(channel), direct: true };
  return { space: tagged(guild), channel: tagged(channel), ...(thread && { thread }), direct: false };
}

export const THREAD_TYPES: readonly ChannelType[] = Constants.ThreadChannelTypes;
