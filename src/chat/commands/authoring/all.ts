import type { Action, Command } from "../command.ts";
import { create, pickKind } from "./create.ts";
import { confirmDeletion, deletePicked, keepIt, remove } from "./delete.ts";
import { edit, editAsText, editPicked, renewSecrets } from "./edit.ts";
import { ACTIONS } from "./pending.ts";
import { fill, typeSecrets } from "./submit.ts";

export const authoringCommands: Command[] = [create, edit, remove];

export const authoringActions: [string, Action][] = [
  [ACTIONS.create, pickKind],
  [ACTIONS.edit, editPicked],
  [ACTIONS.editText, editAsText],
  [ACTIONS.fill, fill],
  [ACTIONS.secrets, typeSecrets],
  [ACTIONS.renew, renewSecrets],
  [ACTIONS.delete, deletePicked],
  [ACTIONS.confirm, confirmDeletion],
  [ACTIONS.keep, keepIt],
];
