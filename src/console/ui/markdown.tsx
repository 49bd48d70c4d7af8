import { Lexer, type MarkedToken, type Token } from "marked";
import { createElement, Fragment, type ReactNode } from "react";

const TAGS: Record<string, string> = {
  paragraph: "p",
  heading: "p",
  strong: "strong",
  em: "em",
  del: "del",
  blockquote: "blockquote",
  list_item: "li",
};

const isStandard = (token: Token): token is MarkedToken => token.type !== "custom";
const drawAll = (tokens: Token[] = []): ReactNode[] => tokens.filter(isStandard).map(draw);

/** Only emphasis, code and lists are drawn. HTML, links and images stay the text that they were written as. */
function draw(token: MarkedToken): ReactNode {
  const tag = TAGS[token.type];
  if (tag && "tokens" in token) return createElement(tag, null, ...drawAll(token.tokens));
  switch (token.type) {
    case "text":
      return token.tokens ? createElement(Fragment, null, ...drawAll(token.tokens)) : token.raw;
    case "list":
      return token.ordered
        ? createElement("ol", { start: Number(token.start) }, ...drawAll(token.items))
        : createElement("ul", null, ...drawAll(token.items));
    case "escape":
      return token.text;
    case "codespan":
      return <code>{token.text}</code>;
    case "code":
      return <pre>{token.text}</pre>;
    case "table":
      return <pre>{token.raw}</pre>;
    case "space":
      return null;
    default:
      return token.raw;
  }
}

/** What Deputy would say in chat. */
export const Markdown = ({ text }: { text: string }) =>
  createElement("div", { className: "prose" }, ...drawAll(Lexer.lex(text)));
