import { SHOW_LISTING } from "../../../operations/market/news.ts";
import { SEND_FILES } from "../../../operations/sharing/dossier.ts";

/** The `action` of each control for publishing and the Market. */
export const SHARING = {
  publish: "publish",
  ask: "askReview",
  files: SEND_FILES,
  withdraw: "withdraw",
  withdrawNow: "withdrawNow",
  listing: SHOW_LISTING,
  subscribe: "subscribe",
  leave: "leave",
  mine: "subscriptions",
};
