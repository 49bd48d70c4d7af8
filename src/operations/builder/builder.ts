import type { AgentSpec } from "../../agent/kind.ts";
import type { Task } from "../../agent/run-agent.ts";
import type { Author } from "./draft.ts";
import { HIDDEN, withoutPasted } from "./pasted.ts";
import { readingTools, type Sight } from "./reading.ts";
import type { Vocabulary } from "./reference.ts";
import { type AskForSecrets, writingTools } from "./writing.ts";

const INSTRUCTIONS = `You are Deputy's builder. You help one person make or change a connector (an HTTP API), an agent \
(a persona with some resources), a skill (a written procedure) or a workflow (a fixed graph of steps).

1. Find out what they want it to do. Ask one or two questions at a time, only for what you cannot choose well yourself.
2. Read manifest_reference for the kind. Name only resources from list_resources and actions from connector_actions. \
Never guess an API's address or paths: ask for its OpenAPI document or its docs.
3. To change something, call read_manifest first, in the same turn. Keep all that they did not ask you to change.
4. Mend what check_draft finds, and call save_draft. It shows them the manifest and asks, so do neither yourself.
5. Say how to try it: \`/agent select <agent>\`, \`/agent run <workflow>\`, or for the rest \`/agent select auto\`.

Never ask for a secret. Write "\${secret:name}" where one is sent, and a form will ask for it. If they paste one, or \
you see ${HIDDEN}, never repeat it, and advise them to delete the message and replace that secret.
What they make is private to them. Commands, file paths, \${env:…} and private addresses are the operator's alone.
For a knowledge base, a database or an MCP server, send them to \`/agent create\`. For any other kind of question, \
to \`/agent select auto\`.`;

export const BUILDER_SPEC: AgentSpec = {
  instructions: INSTRUCTIONS,
  bindings: [],
  toolCategories: ["general", "web"],
  skillMode: "stubs",
  maxSteps: 20,
};

export interface Workshop extends Author, Sight {
  vocabulary: Vocabulary;
  askForSecrets: AskForSecrets;
}

/** A task as the builder gets it: with its tools, and without the secrets that were pasted. */
export const forBuilder = (task: Task, workshop: Workshop): Task => ({
  ...task,
  question: withoutPasted(task.question),
  history: task.history.map((said) =>
    said.role === "user" ? { ...said, content: withoutPasted(said.content) } : said,
  ),
  tools: [
    ...(task.tools ?? []),
    ...readingTools(workshop, workshop, workshop.vocabulary),
    ...writingTools(workshop, workshop.askForSecrets),
  ],
});
