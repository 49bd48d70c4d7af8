import { agentKind } from "../../agent/kind.ts";
import { nounOf } from "../../catalog/kind.ts";
import { inlineCode, plain, shorten } from "../../messaging/markdown/escape.ts";
import { withBuilder } from "../../operations/builder/stub.ts";
import { Problem } from "../../runtime/problem.ts";
import { KNOWLEDGE_BASE } from "../../tools/knowledge/kind.ts";
import { reportLine } from "../../tools/knowledge/report.ts";
import { WORKFLOW } from "../../workflow/kind.ts";
import { visibleAt } from "../admission.ts";
import type { Command, Request } from "./command.ts";
import { currentAgent } from "./select.ts";

const [MOST_LISTED, MOST_TROUBLES] = [50, 3];

const kindsFor = ({ chat }: Request) => [
  agentKind.name,
  ...chat.agents.toolkits.map(({ kind }) => kind.name),
  WORKFLOW,
];
const pluralOf = (kind: string) => `${nounOf(kind)}s`;
const stemOf = (word: string) => word.toLowerCase().replace(/[\s_-]|s$/g, "");

export const list: Command = {
  name: "list",
  summary: "Show what you can use here",
  options: [{ name: "kind", summary: "What to list. Left out, the agents", suggested: true }],
  choices: async (request) => kindsFor(request).map((kind) => ({ label: pluralOf(kind), value: pluralOf(kind) })),

  async run({ kind: typed = agentKind.name }, request, { signal }) {
    const kinds = kindsFor(request);
    const kind = kinds.find((each) => stemOf(each).startsWith(stemOf(typed) || "?"));
    if (!kind)
      throw new Problem(`I can't list ${inlineCode(shorten(typed, 50))}. Try ${kinds.map(pluralOf).join(", ")}.`);
    const { chat, asker, place } = request;
    const visible = await visibleAt(chat, asker, await chat.messenger.withAudience(place, signal));
    const stubs = withBuilder(visible).filter((stub) => stub.kind === kind);
    if (stubs.length === 0) return { text: `You have no ${pluralOf(kind)} here.` };

    const current = await currentAgent({ ...request, visible: async () => visible });
    const reports = kind === KNOWLEDGE_BASE ? await chat.knowledge.reportsOn(stubs.slice(0, MOST_LISTED)) : [];
    const lines = stubs.slice(0, MOST_LISTED).map((stub) => {
      const marks = [stub.id === current?.id && " (selected)", stub.private && " (private)"].filter(Boolean).join("");
      const about = plain(shorten(stub.description, 120).replace(/\s+/g, " "));
      const index = reports
        .filter(({ id }) => id === stub.id)
        .map((report) => ` (${plain(reportLine(report, MOST_TROUBLES))})`);
      return `- **${plain(stub.name)}**${marks}${about && `: ${about}`}${index}`;
    });
    const more = stubs.length > MOST_LISTED ? `\n\n…and ${stubs.length - MOST_LISTED} more.` : "";
    return { text: `Your ${pluralOf(kind)} here:\n${lines.join("\n")}${more}` };
  },
};
