import type { Operating } from "../operating.ts";
import { changer } from "./changing.ts";
import { channelOperations } from "./channels.ts";
import { linkOperations } from "./linking.ts";
import { memberOperations } from "./members.ts";

export type People = Awaited<ReturnType<typeof openPeople>>;

/** Who is in an org, which channels are its own, and which accounts are one person. Each operation checks rights. */
export async function openPeople(operating: Operating) {
  const services = { ...operating, change: changer(operating) };
  return {
    members: memberOperations(services),
    channels: channelOperations(services),
    links: await linkOperations(services),
  };
}
