import { expect, test } from "vitest";
import { blockText } from "../../adapters/slack/block-text.ts";
import { defuse } from "../../adapters/slack/dialect.ts";
import { slackMessage, textOf } from "../../adapters/slack/message.ts";
import { toMarkdown } from "../../adapters/slack/mrkdwn.ts";
import { pingsIn } from "../support/slack-blocks.ts";

test.each([
  "<!channel>",
  "<!here|here>",
  "<!everyone>",
  "<!subteam^S0OPS|@ops>",
  "<@U0BOB>",
  "<@W0BOB|bob>",
  "<<!channel>!channel>",
  "hey @here.",
  "**@channel**/@everyone",
])("%s is disarmed, once, and looks the same", (text) => {
  const defused = defuse(text);
  expect(pingsIn({ text })).not.toEqual([]);
  expect(pingsIn({ text: defused })).toEqual([]);
  expect(defused.replaceAll("\u200b", "")).toBe(text);
  expect(defuse(defused)).toBe(defused);
});

test.each([
  "<!DOCTYPE html>",
  "<!-- note -->",
  "a < b && c > d",
  "tags <@ ARRAY[1]",
  "me@here.com",
  "npm i @here/maps",
])("%s is left alone", (text) => expect(defuse(text)).toBe(text));

test.each([
  ["a &lt; b &amp;&amp; c &gt; d", "a < b && c > d"],
  ["&amp;lt; &lt;!channel&gt;", "&lt; <!channel>"],
  ["<https://a.test/?x=1&amp;y=2>", "https://a.test/?x=1&y=2"],
  ["<https://a.test|the docs>", "[the docs](https://a.test)"],
  ["<http://a.test|a.test> <mailto:bob@a.test|bob@a.test>", "a.test bob@a.test"],
  [
    "<https://a.test/?x&amp;y|https://a.test/?x&amp;y> <tel:5550100199|555-010-0199>",
    "https://a.test/?x&y 555-010-0199",
  ],
  ["<@U1> <@U1|bob> <#C1|ops> <#C1|>", "@U1 @bob #C1 #C1"],
  ["<!here> <!subteam^S1|@oncall> <!date^1^{date}|1 May>", "@here @oncall 1 May"],
])("%s reads as %s", (mrkdwn, markdown) => expect(toMarkdown(mrkdwn)).toBe(markdown));

const text = (words, style) => ({ type: "text", text: words, style });
const section = (...elements) => ({ type: "rich_text_section", elements });

test("the blocks that Slack makes of Markdown read as Markdown again", () => {
  const elements = [
    section(text("very ", { bold: true }), text("a<b", { code: true }), text(" "), {
      type: "link",
      url: "https://a.test",
      text: "docs",
    }),
    {
      type: "rich_text_list",
      style: "ordered",
      elements: [section(text("one")), section({ type: "user", user_id: "U1" })],
    },
    { type: "rich_text_quote", elements: [text("so\nthey say")] },
    { type: "rich_text_preformatted", language: "js", elements: [text("a &amp; b")] },
  ];
  const cells = (...words) => words.map((word) => ({ type: "raw_text", text: word }));
  const blocks = [
    { type: "header", text: { type: "plain_text", text: "Title" } },
    { type: "rich_text", elements },
    { type: "table", rows: [cells("a", "b"), cells("1", "2")] },
    { type: "actions", elements: [{ type: "button", text: { type: "plain_text", text: "Share" } }] },
  ];
  expect(blockText(blocks)).toBe(
    "# Title\n\n**very** `a<b` [docs](https://a.test)\n1. one\n2. @U1\n> so\n> they say\n```js\na &amp; b\n```\n\n| a | b |\n| --- | --- |\n| 1 | 2 |",
  );
});

test("an alert is read from its blocks and attachments, past parts of unknown shape", () => {
  const mrkdwn = (words) => ({ type: "mrkdwn", text: words });
  const alert = slackMessage.parse({
    ts: "1.000001",
    bot_id: "B1",
    text: "only a summary",
    blocks: [
      { type: "future", elements: 7 },
      { type: "section", text: mrkdwn("load &gt; 9"), fields: [mrkdwn("db-7")] },
    ],
    attachments: [
      { title: "E123", title_link: "https://a.test/1", fields: [{ title: "Count", value: 4 }], fallback: "unseen" },
      { blocks: [{ type: "context", elements: [mrkdwn("since noon")] }] },
      { fallback: "a graph" },
    ],
  });
  expect(textOf(alert)).toBe("load > 9\ndb-7\n\n[E123](https://a.test/1)\nCount: 4\n\nsince noon\n\na graph");
});
