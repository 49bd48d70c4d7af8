// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are manifests' placeholders

/** The kinds that the builder makes: what their schemas cannot say, and an example that passes as it stands. */
export const PRIMERS = new Map([
  [
    "Connector",
    {
      advice: `Give \`openapi\`, a URL that the person gave you, or list \`actions\` with a \`baseUrl\`.
\`only\` keeps the actions that match its names or patterns, such as get*.
An action that is no GET needs a person's approval each time, unless \`reads\` names it.
With \`auth.perUser: true\` each person connects an account of their own.`,
      example: `kind: Connector
name: tickets
description: Reads and closes support tickets
baseUrl: https://tickets.example.com
auth: { type: bearer, token: "\${secret:token}" }
actions:
  - { name: getTicket, description: Gets one ticket, path: "/tickets/{id}" }
  - { name: closeTicket, description: Closes a ticket, method: POST, path: "/tickets/{id}/close" }
`,
    },
  ],
  [
    "Agent",
    {
      advice: `It reaches only the connectors, databases and knowledge bases that it names, and every skill and MCP server.
Auto delegates to it by its description. \`grounded\` makes it answer only from its knowledge bases, with citations.
\`model\` is "fast" or left out.`,
      example: `kind: Agent
name: editor
description: Tightens announcements before they go out
instructions: |
  You edit announcements. Keep every fact and date, and cut the rest by half.
`,
    },
  ],
  [
    "Skill",
    {
      advice:
        "A procedure, which any agent reads when its description fits the task. Give `content`, and never `path`.",
      example: `kind: Skill
name: refunds
description: How to handle a request for a refund
content: |
  1. Look the order up.
  2. Refund it if it is under 30 days old. Otherwise ask a manager.
`,
    },
  ],
  [
    "Workflow",
    {
      advice: `A fixed graph. A node runs when every exit that it needs was taken, and only MERGE runs on any.
A template is Liquid, in quotes. It reads inputs.<name>, run.starter and nodes.<id>, the output of an earlier node.
A value is any JSON whose texts are templates, and one whole {{ … }} keeps its type.
A condition is a Liquid expression, such as inputs.count > 3. A duration is such as 30s or 24h.
Look up each type of node before you use it.`,
      example: `kind: Workflow
name: announce
description: Posts an announcement once an admin has approved it
inputs: { text: { type: string, required: true } }
nodes:
  - { id: gate, type: HUMAN, prompt: "Announce this? {{ inputs.text }}", timeout: 24h }
  - { id: post, type: MESSAGE, needs: [gate], text: "{{ inputs.text }}" }
  - { id: drop, type: MESSAGE, needs: [gate.rejected], text: It was not approved. }
`,
    },
  ],
]);
