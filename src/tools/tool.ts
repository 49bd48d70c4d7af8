import { z } from "zod";
import type { Stub } from "../catalog/stub.ts";
import type { Journal } from "../durable/journal.ts";
import type { Attachment } from "../messaging/card.ts";
import { Problem, pathText, problemsIn } from "../runtime/problem.ts";

export type JsonSchema = Record<string, unknown>;

/** One entry of the flat list that the model sees. */
export interface Tool {
  name: string;
  description: string;
  parameters: JsonSchema;
  /** Its results come from elsewhere and never echo its arguments, so a URL in them counts as given. */
  quotes?: boolean;
  /** Checks the arguments and says what the call would do. A `Problem`, here or from `run`, goes back to the model. */
  prepare(args: unknown, origins: Origins): Promise<Call>;
}

export interface Origins {
  /** Whether a person, the instructions or a tool that `quotes` gave the model this very text. */
  wasGiven(text: string): boolean;
}

export interface CallContext {
  journal: Journal;
  signal: AbortSignal;
  /** Posts a file where the answer goes, once however often the turn is resumed. A `Problem` says why it cannot. */
  attach(file: Attachment, journal: Journal): Promise<void>;
}

/** A call that is ready to be made. Nothing has happened yet. */
export interface Call {
  /** What a person sees meanwhile, such as "Using tickets: getTicket". */
  activity: string;
  /** What it reaches, for the audit log: resources, and an action or a host. Never its arguments. */
  on?: { resources?: Pick<Stub, "name" | "orgId">[]; detail?: string };
  /** Set when the call changes something or could carry data out, and so needs a person's yes. */
  write?: { resource?: Stub; action: string; args: unknown; approvers: string[] };
  /** The whole result, however long: cutting it to the model's budget is not the tool's job. */
  run(context: CallContext): Promise<string>;
}

/** A write was sent and no answer came back, so it may or may not have happened. */
export class OutcomeUnknown extends Problem {}

/** Makes tools whose JSON Schema and argument check both come from `schema`. Call it once, outside any turn. */
export function toolOf<Schema extends z.ZodObject>(name: string, schema: Schema) {
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
  return (description: string, prepare: (args: z.output<Schema>, origins: Origins) => Promise<Call>): Tool => ({
    name,
    description,
    parameters,
    async prepare(args, origins) {
      const parsed = schema.safeParse(args);
      if (parsed.success) return prepare(parsed.data, origins);
      const faults = problemsIn(parsed.error).map(
        ({ path, message }) => `${pathText(path) || "arguments"}: ${message}`,
      );
      throw new Problem(`Bad arguments for ${name}. ${faults.join("; ")}`);
    },
  });
}
