import { listingOf, ticketFor } from "../../catalog/tickets.ts";
import { delivered, type Sending } from "../../messaging/messenger.ts";
import { titleOf } from "../authoring/rights.ts";
import type { Operating } from "../operating.ts";

/** The action of the control that shows a listing. */
export const SHOW_LISTING = "listing";

/** Tells the subscribers of some listings what a new version brings. `before` has the tickets of what each brought. */
export async function tellSubscribers(
  { catalog, directory, messenger }: Operating,
  tickets: string[],
  before: Record<string, string[]>,
  { journal, signal }: Sending,
): Promise<void> {
  for (const listing of new Set(tickets.map(listingOf))) {
    const news = await journal.step(listing, async () => {
      const brought = await catalog.broughtBy(listing);
      const root = brought.find((each) => each.listing === listing);
      const added = brought.filter((each) => each !== root && !before[each._id]?.includes(ticketFor(listing, each)));
      if (!root || added.length === 0) return undefined;
      const waits = added.some((each) => ticketFor(listing, each) !== listing);
      const text = `A new version of ${titleOf(root)}, to which you subscribe, also needs ${added.map(titleOf).join(", ")}.`;
      const holders = await directory.holdersOf(listing);
      return {
        text: waits ? `${text} An MCP server joins every turn of yours, so you get none until you accept it.` : text,
        accounts: holders.flatMap(({ accounts }) => accounts.find((account) => messenger.find(account)) ?? []),
      };
    });
    if (!news) continue;
    const controls = [{ type: "button" as const, action: SHOW_LISTING, value: listing, label: "Show the listing" }];
    for (const account of news.accounts) {
      const sending = { journal: journal.within(`${listing} ${account}`), signal };
      await delivered(messenger.post({ account }, { text: news.text, controls }, sending));
    }
  }
}
