import type { Action, Command } from "../command.ts";
import { SHARING } from "./actions.ts";
import { leave, market, showListing, showMine, subscribe } from "./market.ts";
import { askForReview, publish, publishPicked, sendPapers } from "./publish.ts";
import { withdraw, withdrawNow, withdrawPicked } from "./withdraw.ts";

export const sharingCommands: Command[] = [publish, withdraw, market];

export const sharingActions: [string, Action][] = [
  [SHARING.publish, publishPicked],
  [SHARING.ask, askForReview],
  [SHARING.files, sendPapers],
  [SHARING.withdraw, withdrawPicked],
  [SHARING.withdrawNow, withdrawNow],
  [SHARING.listing, showListing],
  [SHARING.mine, showMine],
  [SHARING.subscribe, subscribe],
  [SHARING.leave, leave],
];
