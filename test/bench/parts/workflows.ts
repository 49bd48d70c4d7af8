import { expect } from "vitest";
import { marker } from "../../support/world.ts";
import { inChat } from "../measure.ts";
import { times } from "../org.ts";
import { command } from "../site.ts";

async function runToEnd({ api }, name, inputs = {}) {
  const run = await api(`/orgs/acme/workflows/${name}/runs?wait=true`, { inputs });
  expect(run.status, JSON.stringify(run.error)).toBe("succeeded");
  return { id: run.id };
}

const chain = (site) => runToEnd(site, "chain");

const byHttp = [
  { name: "Run a chain", unit: "nodes", run: chain },
  {
    name: "Read a finished run",
    unit: "nodes",
    setUp: chain,
    run: async ({ api, id, sizes }) => expect((await api(`/runs/${id}`)).outputs).toEqual({ n: sizes.nodes }),
  },
  {
    name: "Run CODE for each item",
    unit: "items",
    count: 100,
    rounds: 5,
    run: (site) => runToEnd(site, "each", { items: times(100 * site.scale, (at) => at) }),
  },
  { name: "Wait 100 ms five times", unit: "resources", rounds: 3, warmUp: 0, run: (site) => runToEnd(site, "poll") },
];

/** Starts a workflow that asks olivia, and returns the tag that its questions hold. */
async function begin({ chat }, name) {
  const tag = marker();
  await chat.hear(`Ship ${tag}`, () => chat.command("alice", "run", name, `tag=${tag}`));
  return tag;
}

export const workflows = [
  ...byHttp.map((each) => ({ through: "HTTP", ...each })),
  ...inChat({
    name: "/agent run, to the end",
    unit: "nodes",
    run: ({ chat }) => command(chat, "run chain", "succeeded"),
  }),
  ...inChat({
    name: "Approve, to the next node",
    unit: "resources",
    rounds: 10,
    async prepare(site) {
      const tag = await begin(site, "gate");
      return { tag, card: await site.chat.desk.card(`Ship ${tag}`) };
    },
    run: ({ chat, card, tag }) => chat.hear(`Shipped ${tag}`, () => chat.click("olivia", card, "Approve")),
  }),
  {
    name: "Approve one more pass of a loop",
    through: "Slack",
    unit: "passes",
    count: 400,
    rounds: 10,
    setUp: async (site) => ({ loop: { tag: await begin(site, "loop"), pass: 0 } }),
    prepare: async ({ chat, loop }) => ({ card: await chat.desk.card(`Ship ${loop.tag}${loop.pass}?`) }),
    run: ({ chat, card, loop }) =>
      chat.hear(`Ship ${loop.tag}${++loop.pass}`, () => chat.click("olivia", card, "Approve")),
  },
];
