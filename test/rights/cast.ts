// The people and resources that the table speaks of.
import { writeFileSync } from "node:fs";
import { expect } from "vitest";
import { identifier } from "../../src/identity/asker.ts";
import { openAuthoring } from "../../src/operations/authoring/authoring.ts";
import { openVault } from "../../src/tools/personal/vault.ts";
import { acme, agent, skill, ticketsConnector, workflow } from "../support/world.ts";
import { ROLES } from "./table.ts";

/** Those who speak in globex's channel. */
export const ABROAD = ["other", "subscriber"];
export const MEMBERS = ["owner", "admin", "author", "member", "grouped", ...ABROAD];

/** No two are so alike that one would be suggested for another. */
const WORDS = {
  own: "mine",
  private: "secret",
  org: "everybody",
  group: "staff",
  market: "catalog",
  operator: "gitops",
};
export const TIERS = Object.keys(WORDS);
export const nameOf = (tier, suffix) => WORDS[tier] + suffix;

const hold = [
  { id: "check", type: "SET", values: { go: "{{ inputs.go }}" } },
  { id: "gate", type: "HUMAN", needs: ["check"], prompt: "Go on?", approvers: ["hr"] },
];
/** Waits for hr, or without its input fails. */
const held = (tier) => workflow(nameOf(tier, "holdup"), hold, { inputs: { go: { type: "string" } } });
const bot = (tier, fields = {}) =>
  agent(nameOf(tier, "bot"), { connectors: [nameOf(tier, "api")], knowledgeBases: [nameOf(tier, "docs")], ...fields });
const factOf = (tier) => `${nameOf(tier, "docs")} says FACT-${nameOf(tier, "docs")}`;

const resourcesOf = (world, tier, source) => [
  { kind: "KnowledgeBase", name: nameOf(tier, "docs"), sources: [source] },
  ticketsConnector(world, { name: nameOf(tier, "api") }),
  bot(tier),
  skill(nameOf(tier, "skill")),
  workflow(nameOf(tier, "flow"), [{ id: "set", type: "SET", values: { done: true } }]),
];

export function manifests(world) {
  const { chat } = world;
  const listed = (name, role?) => ({ name, role, accounts: [chat.account(name)] });
  const unstated = ["author", "member", "grouped", "dave", "deputyadmin", "coowner", "gone"].map((name) =>
    listed(name),
  );
  const stated = [listed("owner", "owner"), listed("admin", "admin"), listed("removed", "admin")];
  const source = `${world.folder}/facts.txt`;
  writeFileSync(source, factOf("operator"));
  return [
    acme(world, {
      members: [...stated, ...unstated, listed("fixedadmin", "admin"), listed("fixedmember", "member")],
      groups: { hr: ["grouped", "removed"] },
      budget: { tokensPerDay: 50_000_000 },
    }),
    {
      kind: "Org",
      name: "globex",
      channels: [{ id: chat.channels[1] }],
      members: [listed("other", "owner"), listed("subscriber"), listed("visitor")],
      budget: { tokensPerDay: 50_000_000 },
    },
    { kind: "Org", name: "lab", members: [listed("admin", "admin")] },
    ...[...resourcesOf(world, "operator", source), held("operator")].map((each) => ({ ...each, org: "acme" })),
  ];
}

/** Makes resources through the operation behind the forms. Shares, subscribes, promotes and removes by command. */
export async function furnish(world, { go, press, next, forget }) {
  const { chat, core } = world;
  // A full member of the workspace would join acme on first contact.
  for (const name of ["visitor", ...ABROAD]) chat.changeUser?.(name, { is_restricted: true });
  const authoring = await openAuthoring({ ...core, kinds: core.kits.kinds, outbound: core.kits.forNodes.outbound });
  const identify = identifier(core.directory, { profile: async () => undefined, home: async () => undefined });
  const askerOf = async (who) => (await identify(chat.account(who), { direct: true, channel: "" })).asker;
  const vault = await openVault(core.storage);

  async function save(who, manifest, more = {}) {
    const org = who === "admin" ? "acme" : undefined;
    const saving = await authoring.save(await askerOf(who), { manifest, org, ...more });
    expect(saving.faults).toEqual([]);
    return saving.saved;
  }
  async function make(who, tier) {
    const [base, ...rest] = resourcesOf(world, tier, "facts.txt");
    await save(who, base, { files: [{ name: "facts.txt", bytes: Buffer.from(factOf(tier)) }] });
    for (const manifest of rest) await save(who, manifest);
  }
  async function publish(name, readers) {
    const review = await next("owner", () => go("author", `publish ${name} ${readers}`, "Ask for a review"));
    await press("owner", review, "Approve");
  }

  for (const who of [...MEMBERS, "removed"]) await make(who, "own");
  for (const tier of ["private", "org", "group", "market"]) await make("author", tier);
  await save("author", held("org"));
  await publish(nameOf("org", "holdup"), "org");
  for (const [tier, readers] of Object.entries({ org: "org", group: "hr", market: "market" })) {
    for (const suffix of ["bot", "skill", "flow"]) await publish(nameOf(tier, suffix), readers);
    const [{ _id }] = await core.catalog.find({ name: nameOf(tier, "bot") });
    const edits = await authoring.read(await askerOf("author"), _id);
    await save("author", bot(tier, { instructions: `PERSONA-${nameOf(tier, "bot")}-UNREVIEWED` }), { edits });
  }
  for (const suffix of ["bot", "skill", "flow"])
    await go("subscriber", `market ${nameOf("market", suffix)}`, "Subscribe");

  for (const who of ROLES.filter((role) => role !== "guest")) {
    const holder = { personId: (await askerOf(who)).personId, resourceId: `mail-${who}` };
    await vault.put({ ...holder, serial: who, name: `mail-${who}`, origin: world.tickets.url }, { token: who });
  }
  for (const words of ["promote deputyadmin", "promote coowner", "promote coowner", "remove removed", "remove gone"])
    await go("owner", `members ${words}`);
  await core.kits.knowledge.settled({ small: false });
  forget();
}
