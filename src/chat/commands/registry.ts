import { ACTIONS } from "../../approval/card.ts";
import { ASK_AGAIN, SHARE, SHOW_ME, SOURCES } from "../../messaging/turn-cards.ts";
import { RUN_ACTIONS } from "../../workflow/status-card.ts";
import { approvals, approve, markDone, reject, rejectWithReason, review } from "./approvals.ts";
import { audit, EXPORT_AUDIT, exportAudit } from "./audit.ts";
import { authoringActions, authoringCommands } from "./authoring/all.ts";
import type { Action, Command } from "./command.ts";
import { connectionActions, connections } from "./connections.ts";
import { openConsole } from "./console.ts";
import { askAgain, sources } from "./control.ts";
import { OPEN_FORM, openForm } from "./form.ts";
import { helpOn, type Section } from "./help.ts";
import { list } from "./list.ts";
import { peopleActions, peopleCommands } from "./people/all.ts";
import { FILL_IN, fillIn, run } from "./run.ts";
import { cancelRun, retryRun, runs, SHOW_RUN, showRun } from "./runs.ts";
import { search } from "./search.ts";
import { pickAgent, SELECT, select } from "./select.ts";
import { share, showMe } from "./share.ts";
import { sharingActions, sharingCommands } from "./sharing/all.ts";
import { budget, usage } from "./usage.ts";

const sections: Section[] = [
  {
    heading: "**Ask** by mention or DM. I use only what you may see.",
    commands: [select, list, search, run, runs, approvals],
  },
  { heading: "**Make and share**", commands: [...authoringCommands, ...sharingCommands, openConsole] },
  {
    heading: "**Your account**",
    commands: [connections, ...peopleCommands, usage, budget, audit, helpOn(() => sections)],
  },
];

/** Every subcommand of `/agent`. Discord takes 25 at most. */
export const commands: Command[] = sections.flatMap((section) => section.commands);

/** Everything that a control can do, by its `action`. */
export const actions = new Map<string, Action>([
  [SELECT, pickAgent],
  [SHARE, share],
  [SHOW_ME, showMe],
  [ASK_AGAIN, askAgain],
  [SOURCES, sources],
  [EXPORT_AUDIT, exportAudit],
  [ACTIONS.approve, approve],
  [ACTIONS.reject, reject],
  [ACTIONS.explain, rejectWithReason],
  [ACTIONS.skip, markDone],
  [ACTIONS.review, review],
  [OPEN_FORM, openForm],
  [FILL_IN, fillIn],
  [SHOW_RUN, showRun],
  [RUN_ACTIONS.cancel, cancelRun],
  [RUN_ACTIONS.retry, retryRun],
  ...connectionActions,
  ...authoringActions,
  ...sharingActions,
  ...peopleActions,
]);
