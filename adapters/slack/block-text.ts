// Reads Block Kit as Markdown. Slack hands back our own markdown blocks as rich text, headers and tables.
import { z } from "zod";
import { asWritten, type Namer } from "../common/names.ts";
import { link, toMarkdown } from "./mrkdwn.ts";

const word = z.string().optional().catch(undefined);
const flag = z.boolean().optional();
const leaf = z.object({
  type: word,
  url: word,
  name: word,
  range: word,
  user_id: word,
  usergroup_id: word,
  channel_id: word,
  alt_text: word,
  fallback: word,
  language: word,
  indent: z.number().optional(),
  offset: z.number().optional(),
  style: z.union([z.string(), z.object({ bold: flag, italic: flag, strike: flag, code: flag })]).optional(),
});

/** Any block, element or text object. One of a shape that is not known here reads as nothing. */
interface Node extends z.infer<typeof leaf> {
  text?: string | Node;
  fields?: Node[];
  elements?: Node[];
  rows?: Node[][];
}

const node: z.ZodType<Node> = z.lazy(() =>
  leaf
    .extend({
      text: z.union([z.string(), node]).optional(),
      fields: z.array(node).optional(),
      elements: z.array(node).optional(),
      rows: z.array(z.array(node)).optional(),
    })
    .catch({}),
);
const nodes = z.array(node).catch([]);

export const joined = (parts: (string | undefined)[], separator: string): string =>
  parts.filter(Boolean).join(separator);

function styled(text: string, style: Node["style"]): string {
  if (typeof style !== "object") return text;
  const marks = [style.bold && "**", style.italic && "_", style.strike && "~~", style.code && "`"].filter(Boolean);
  return text.replace(/\S(.*\S)?/s, (words) => marks.join("") + words + marks.toReversed().join(""));
}

function list({ elements = [], style, indent = 0, offset = 0 }: Node, name: Namer): string {
  const marker = (at: number) => (style === "ordered" ? `${offset + at + 1}.` : "-");
  return elements.map((item, at) => `${"    ".repeat(indent)}${marker(at)} ${read(item, name)}`).join("\n");
}

function table(rows: Node[][], name: Namer): string {
  const [head = [], ...body] = rows.map((row) => row.map((cell) => read(cell, name).replaceAll("\n", " ")));
  return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function read(part: Node, name: Namer): string {
  const text = typeof part.text === "object" ? read(part.text, name) : (part.text ?? "");
  const children = () => [...(part.fields ?? []), ...(part.elements ?? [])].map((child) => read(child, name));
  switch (part.type) {
    case "mrkdwn":
      return toMarkdown(text, name);
    case "text":
      return styled(text, part.style);
    case "link":
      return link(part.url ?? "", text);
    case "user":
      return name("account", part.user_id ?? "");
    case "usergroup":
      return name("group", part.usergroup_id ?? "");
    case "channel":
      return name("channel", part.channel_id ?? "");
    case "broadcast":
      return `@${part.range}`;
    case "emoji":
      return `:${part.name}:`;
    case "header":
      return `# ${text}`;
    case "divider":
      return "---";
    case "rich_text_section":
      return children().join("");
    case "rich_text_quote":
      return children().join("").replace(/^/gm, "> ");
    case "rich_text_preformatted":
      return `\`\`\`${part.language ?? ""}\n${children().join("")}\n\`\`\``;
    case "rich_text_list":
      return list(part, name);
    // Controls are not part of what was said, unless they lead somewhere.
    case "button":
      return part.url ? link(part.url, text) : "";
    default:
      return part.rows ? table(part.rows, name) : joined([text, part.alt_text, part.fallback, ...children()], "\n");
  }
}

export const blockText = (blocks: unknown, name = asWritten): string =>
  blocks
    ? joined(
        nodes.parse(blocks).map((block) => read(block, name)),
        "\n\n",
      )
    : "";
