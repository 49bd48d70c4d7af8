import type { Stub } from "../../catalog/stub.ts";
import type { RunContext } from "../../durable/runner.ts";
import type { Asker } from "../../identity/asker.ts";
import type { Card, Choice, CommandSpec, Form } from "../../messaging/card.ts";
import type { ActionEvent, IncomingFile, Place } from "../../messaging/port.ts";
import type { Chat } from "../services.ts";

/** A member's request, with their rights as of now. */
export interface Request {
  chat: Chat;
  asker: Asker;
  place: Place;
  /** What came with the message or the form. */
  files: IncomingFile[];
  visible(): Promise<Stub[]>;
}

/** A form to fill in. `fault` says what was wrong with the last try. */
export interface Asking {
  form: Form;
  fault?: string;
}

/**
 * A private reply. With `replace` it takes the place of the card that was used. It is journaled, so a text that holds
 * a secret comes `sealed`.
 */
export type Outcome = (Card & { replace?: boolean; sealed?: boolean }) | Asking;

/** A subcommand of `/agent`. Its reply, or the `Problem` that it throws, is shown to the asker alone. */
export interface Command extends CommandSpec {
  /** Only admins can use it, and only their help shows it. */
  admin?: boolean;
  run(options: Record<string, string | undefined>, request: Request, run: RunContext): Promise<Outcome>;
  /** Everything that a `suggested` option could be. */
  choices?(request: Request, option: string): Promise<Choice[]>;
}

/** What a button, a picker or a form does. */
export type Action = (event: ActionEvent, request: Request, run: RunContext) => Promise<Outcome>;
