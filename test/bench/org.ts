// An org of a usual size, or of `scale` times that.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import { stringify } from "yaml";
import { words } from "../../bench/words.ts";
import { hosting, offering, tool } from "../mcp/servers.ts";
import { acme, agent, skill, ticketsConnector, workflow } from "../support/world.ts";

/** `resources` are agents, skills, connectors and workflows in equal parts. */
const USUAL = { members: 50, resources: 100, files: 100, tables: 20, rows: 10_000, tools: 30, nodes: 20, turns: 200 };
const [ACTIONS, SECTIONS] = [20, 10];

export const sizesAt = (scale) => Object.fromEntries(Object.entries(USUAL).map(([key, size]) => [key, size * scale]));
export const times = (length, make) => Array.from({ length }, (_, at) => make(at));

const chain = (name, length, fields = {}) => {
  const node = (at) => ({
    id: `s${at}`,
    type: "SET",
    needs: at > 0 ? [`s${at - 1}`] : [],
    values: { n: `{{ ${at > 0 ? `nodes.s${at - 1}.n` : 0} | plus: 1 }}` },
  });
  return workflow(name, times(length, node), { outputs: { n: `{{ nodes.s${length - 1}.n }}` }, ...fields });
};

const gate = { id: "gate", type: "HUMAN", prompt: "Ship {{ inputs.tag }}?", approvers: ["olivia"] };
const inputs = { tag: { required: true } };

/** It goes through `passes` passes that each keep a page of text, and from then on asks in every one. */
const longLoop = (passes) => [
  { id: "page", type: "SET", values: { text: words(300) } },
  { id: "late", type: "CONDITION", needs: ["page"], if: `index >= ${passes}` },
  { ...gate, needs: ["late.true"], prompt: `Ship {{ inputs.tag }}{{ index | minus: ${passes} }}?` },
];

const workflowsOf = ({ nodes }) => [
  chain("chain", nodes),
  workflow(
    "each",
    [
      {
        id: "each",
        type: "FOR_EACH",
        items: "{{ inputs.items }}",
        nodes: [{ id: "a", type: "CODE", code: "return item" }],
      },
    ],
    { inputs: { items: { type: "array" } } },
  ),
  workflow("gate", [gate, { id: "said", type: "MESSAGE", needs: ["gate"], text: "Shipped {{ inputs.tag }}." }], {
    inputs,
  }),
  workflow("poll", [{ id: "poll", type: "LOOP", times: 5, nodes: [{ id: "pause", type: "WAIT", for: "100ms" }] }]),
  workflow("loop", [{ id: "loop", type: "LOOP", times: 10_000, nodes: longLoop(nodes * 20) }], { inputs }),
];

/** Each call gives every file other words. */
export async function writeHandbook({ folder, sizes }) {
  await mkdir(join(folder, "handbook"), { recursive: true });
  const page = () => times(SECTIONS, () => `# ${words(3)}\n\n${words(120)}.\n`).join("\n");
  for (let at = 0; at < sizes.files; at++) await writeFile(join(folder, `handbook/page${at}.md`), page());
}

function writeShop({ folder, sizes: { tables, rows } }) {
  const db = new DatabaseSync(join(folder, "shop.db"));
  for (let at = 0; at < tables; at++) db.exec(`create table t${at} (id integer primary key, region text, total real)`);
  db.exec(`with recursive n(i) as (select 1 union all select i + 1 from n where i < ${rows})
    insert into t0 select i, 'region' || (i % 10), i % 97 from n`);
  db.close();
}

async function writeManifests({ folder }, files) {
  await mkdir(join(folder, "manifests"), { recursive: true });
  for (const [name, documents] of Object.entries(files))
    await writeFile(join(folder, `manifests/${name}.yaml`), documents.map((each) => stringify(each)).join("---\n"));
}

/** The people and one connector, which is enough to give the org a past. */
export function writeOrg(site) {
  const org = acme(site);
  const member = (name) => ({ name, accounts: site.chats.map((chat) => chat.account(name)) });
  org.members.push(...times(site.sizes.members, (at) => member(`p${at}`)));
  return writeManifests(site, { org: [org, ticketsConnector(site)] });
}

/** All the other manifests, and what they name. */
export async function writeCatalog(site) {
  const { folder, sizes, tickets } = site;
  const about = () => ({ description: words(12) });
  const tools = times(sizes.tools, (at) => tool(`tool${at}`, about()));
  const mcp = await hosting(offering(tools, { "tools/list": () => ({ tools }) }));
  const action = (at) => ({ name: `get${at}`, path: `/things${at}/{id}`, ...about() });
  const team = (at) => [
    agent(`agent${at}`, { ...about(), instructions: words(200), connectors: [`api${at}`] }),
    skill(`skill${at}`, { ...about(), content: words(300) }),
    { kind: "Connector", name: `api${at}`, ...about(), baseUrl: tickets.url, actions: times(ACTIONS, action) },
    chain(`flow${at}`, 5, about()),
  ];
  await writeManifests(site, {
    tools: [
      { kind: "Database", name: "shop", url: `sqlite:${join(folder, "shop.db")}` },
      { kind: "McpServer", name: "desk", url: mcp.url },
      agent("planner", { engine: "dag", connectors: ["tickets"] }),
    ],
    knowledge: [{ kind: "KnowledgeBase", name: "handbook", sources: ["../handbook"] }],
    workflows: workflowsOf(sizes),
    ...Object.fromEntries(times(sizes.resources / 4, (at) => [`team${at}`, team(at)])),
  });
  await writeHandbook(site);
  writeShop(site);
}
