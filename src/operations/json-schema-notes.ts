import type { Schema } from "../console/contract.ts";

// What the zod schemas do not say, since only forms and text editors need it.

/** Keys by name. A text is a description. */
export type Notes = Record<string, string | Schema>;

const names = (kind: string, description?: string): Schema => ({ "x-kind": kind, description });
const data = (description: string): Schema => ({ "x-data": true, description });
const TEXTS: Schema = { type: "array", items: { type: "string" } };

export const RESOURCE_NOTES: Notes = {
  description: { "x-widget": "prose", description: "What it is for. People and the model choose by this." },
  org: "The org that it belongs to, if there are several.",
  owner: "A member. By default, the org.",
  allow: "Narrows it to these members, groups or roles.",
  answers: "Where answers that use it may be public: `public`, or a list of channels.",
};

export const WORKFLOW_NOTES: Notes = {
  inputs: "What a run starts with.",
  outputs: data("What a run ends with."),
  channel: "Where runs that no person started speak, such as slack:C0123ABCD.",
  runAs: "Whose rights a person's run has.",
};

export const TRIGGER_NOTES: Notes = {
  cron: "Five fields, such as 0 9 * * 1.",
  webhook: { "x-widget": "secret", description: "The secret that senders must know." },
  if: "Only a delivery that meets this starts a run.",
  inputs: { "x-widget": "value", ...data("The run's inputs.") },
};

export const COMMON_NOTES: Notes = {
  needs: { anyOf: [TEXTS, { type: "string" }], description: "Exits of other nodes, such as gate or gate.rejected." },
  timeout: "For each try. For a node that waits, the waiting counts.",
  retries: "More tries after a failure. A write is never retried.",
  backoff: "The first pause between tries. It then doubles.",
};

const SMALL_JOB: Notes = { input: "What to work on. Put other people's words here." };
const BODY: Notes = { output: "What each pass gives. By default, its nodes' outputs by id." };

/** In the palette's order. */
export const NODE_NOTES: Record<string, Record<string, { keys?: Notes; gives?: string[] }>> = {
  Model: {
    AGENT: { keys: { agent: names("Agent") }, gives: ["text"] },
    LLM: { keys: SMALL_JOB, gives: ["text"] },
    CLASSIFY: {
      keys: {
        ...SMALL_JOB,
        labels: {
          anyOf: [{ type: "object", additionalProperties: { type: "string" } }, TEXTS],
          "x-exits": { own: true },
          description: "Two or more, with their meanings. Each is an exit.",
        },
      },
      gives: ["label"],
    },
    EXTRACT: { keys: { ...SMALL_JOB, fields: { "x-gives": true, description: "What to find." } } },
    REWRITE: { keys: { ...SMALL_JOB, maxLength: "In characters." }, gives: ["text"] },
  },
  People: {
    HUMAN: {
      keys: {
        approvers: names("Principal", "People, groups or roles. By default, the org's admins."),
        quorum: "How many must approve.",
        selfApproval: "Whether the run's starter may approve.",
        remind: "How often those who have not voted are reminded.",
        form: { "x-gives": true, description: "Fields that each approver fills in." },
      },
      gives: ["approvedBy", "rejectedBy", "reason"],
    },
    MESSAGE: { gives: ["text"] },
  },
  Flow: {
    CONDITION: {
      keys: {
        if: { "x-exits": { fixed: ["true", "false"] }, description: "One condition, such as inputs.count > 3." },
        branches: { "x-exits": { own: true, fixed: ["else"] }, description: "Or several. The first that holds wins." },
      },
      gives: ["branch"],
    },
    MERGE: { keys: { take: "The output of the first branch that was taken, or of all by id." } },
    FOR_EACH: {
      keys: { ...BODY, as: { "x-widget": "local", description: "The item's name." }, concurrency: "Items at once." },
      gives: ["results", "rejected", "failed"],
    },
    LOOP: { keys: { ...BODY, times: "The most passes.", until: "Tested after each pass." } },
    SUB_WORKFLOW: { keys: { workflow: names("Workflow", "It is part of the same run."), inputs: data("By name.") } },
    WAIT: { keys: { until: "Or a time, such as 2027-03-01T09:00:00Z." }, gives: ["until"] },
    END: {},
  },
  Resources: {
    CONNECTOR: {
      keys: {
        connector: names("Connector"),
        action: { "x-kind": "Connector", "x-member-of": "connector" },
        parameters: data("The action's, by name."),
      },
    },
    HTTP: {
      keys: { body: data("Data is sent as JSON."), allowStatus: "Statuses of 300 and above that do not fail it." },
      gives: ["status", "headers", "body"],
    },
    DATABASE: {
      keys: {
        database: names("Database"),
        sql: { "x-widget": "sql", description: "One statement. Write $1 (PostgreSQL) or ? for each parameter." },
      },
      gives: ["rows", "count"],
    },
    MCP: {
      keys: {
        server: names("McpServer"),
        tool: { "x-kind": "McpServer", "x-member-of": "server" },
        parameters: data("The tool's, by name."),
      },
    },
    KB_RETRIEVAL: { keys: { kb: names("KnowledgeBase"), topK: "How many passages." } },
    DOCUMENT: { gives: ["title", "text"] },
    TOOL: { keys: { tool: names("Tool"), arguments: data("The tool's, by name.") } },
  },
  Data: {
    CODE: { keys: { code: { "x-widget": "code", description: "A function's body. It sees inputs and nodes." } } },
    SET: { keys: { values: { "x-gives": true, ...data("Names, each with its value.") } } },
    TEMPLATE: {},
    LIST: {
      keys: {
        filter: "What an item must meet.",
        unique: "A value by which items count as the same.",
        offset: data("How many to skip."),
        limit: data("The most to keep."),
        map: "What replaces each item.",
      },
    },
    TRANSFORM: { keys: { from: "The input's format, if it is text.", to: "The format to write." } },
  },
};
