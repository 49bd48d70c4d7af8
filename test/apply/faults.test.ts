import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, afterEach, expect, test } from "vitest";
import { lines, member, openSite, org, skill } from "./site.ts";

const site = await openSite({ TRICKY: "x\nvisibility: market" });
afterEach(site.empty);
afterAll(site.close);

const SKILL = "kind: Skill\nname: refunds\ncontent: Check first\n";
const AGENT = "kind: Agent\nname: support\ninstructions: Help\n";
const ORG = "kind: Org\nname: other\n";
const ALIASES = [1, 2, 3, 4, 5, 6].map((n) => `a${n}: &a${n} [${Array(9).fill(`*a${n - 1}`)}]`).join("\n");

test.each([
  ["bad YAML", `${SKILL}allow: [alice`, /^bad.yaml:4: Flow sequence/],
  ["a tab", `${SKILL}allow:\n\t- alice`, /^bad.yaml:5: Tabs are not allowed/],
  ["a key given twice", `${SKILL}name: again`, /^bad.yaml:4: Map keys must be unique.* a line of ---/],
  ["a colon in a value", `${SKILL}description: Note: this`, /^bad.yaml:4: .*a colon in quotes/],
  ["a bare variable in braces", `${SKILL}x: { token: \${env:TRICKY} }`, /^bad.yaml:4: .*braces in quotes/],
  ["a value that starts with !", `${SKILL}description: !urgent work`, "bad.yaml:4: A value cannot start with !"],
  ["a word for a list", `${SKILL}allow: bob`, "bad.yaml:4 allow: expected a list, such as [a, b]"],
  ["prose", "Remember to write this", "bad.yaml:1: expected a manifest"],
  ["no kind", "name: refunds", "bad.yaml:1 kind: missing. Expected one of Org, "],
  ["a misspelt kind", "name: x\nkind: Agnet", 'bad.yaml:2 kind: unknown kind "Agnet". Did you mean "Agent"?'],
  ["a misspelt key", `${SKILL}alow: [alice]`, 'bad.yaml:4 alow: unknown key. Did you mean "allow"?'],
  ["a missing key", "kind: Skill\nname: refunds", "bad.yaml:1 content: missing"],
  ["a fault in a later document", `${AGENT}---\n${SKILL}active: maybe`, "bad.yaml:8 active: expected true or false"],
  [
    "a fault in a JSON list",
    `[\n${JSON.stringify(skill("a"))},\n${JSON.stringify(skill("a/b"))}]`,
    "bad.yaml:3 name: a name cannot hold a slash",
  ],
  ["a long name", SKILL.replace("refunds", "x".repeat(65)), "bad.yaml:2 name: a name has at most 64"],
  [
    "a name given twice",
    `${SKILL}---\n${SKILL.replace("refunds", "REFUNDS")}`,
    'bad.yaml:6 name: "REFUNDS" is already defined at bad.yaml:1',
  ],
  ["an agent named Auto", AGENT.replace("support", "Auto"), 'bad.yaml:2 name: "auto" is reserved'],
  [
    "a broken reference",
    `${AGENT}connectors:\n  - ticket`,
    'bad.yaml:5 connectors[0]: no connector "ticket" in org acme. Did you mean "tickets"?',
  ],
  ["an unknown org", `${SKILL}org: acne`, 'bad.yaml:4 org: no org "acne". Did you mean "acme"?'],
  ["no org among two", `${SKILL}---\n${ORG}`, "bad.yaml:1 org: say which org: other, acme"],
  [
    "an unknown owner",
    `${SKILL}owner: alise`,
    'bad.yaml:4 owner: no member "alise" in org acme. Did you mean "alice"?',
  ],
  ["an unknown group", `${SKILL}allow: [bob, finance]`, 'bad.yaml:4 allow[1]: no member, group or role "finance"'],
  ["an empty allow", `${SKILL}allow: []`, "bad.yaml:4 allow: name someone"],
  ["an allow with nothing after it", `${SKILL}allow:`, "bad.yaml:4 allow: has no value"],
  ["a narrowed listing", `${SKILL}visibility: market\nallow: [bob]`, "bad.yaml:5 allow: only `visibility: org`"],
  [
    "an unset variable",
    `${SKILL}description: \${env:NOWHERE}`,
    "bad.yaml:4 description: the variable NOWHERE is not set",
  ],
  ["a missing document", "kind: Connector\nname: api\nopenapi: ./gone.yaml", "bad.yaml:3 openapi: "],
  [
    "an id with no platform",
    `${ORG}spaces: [900000000000000001]`,
    "bad.yaml:3 spaces[0]: expected an id with its platform",
  ],
  [
    "a channel for a space",
    `${ORG}spaces: [slack:C0OPS]`,
    "bad.yaml:3 spaces[0]: expected an id with its platform, such as slack:T",
  ],
  [
    "a channel's name for its id",
    `${ORG}channels: [{ id: slack:general }]`,
    "bad.yaml:3 channels[0].id: expected an id",
  ],
  [
    "another org's space",
    `${ORG}spaces: [slack:T0ACME]`,
    /good.yaml:1 spaces\[0\]: "slack:T0ACME" is already org other's/,
  ],
  [
    "an unknown default agent",
    `${ORG}channels:\n  - { id: slack:C0OPS, agent: nobody }`,
    'bad.yaml:4 channels[0].agent: no agent "nobody"',
  ],
  ["a member with no account", `${ORG}members:\n  - name: zoe`, "bad.yaml:4 members[0].accounts: missing"],
  [
    "one account for two members",
    `${ORG}members:\n  - { name: a, accounts: [slack:U0A] }\n  - { name: b, accounts: [slack:U0A] }`,
    `bad.yaml:5 members[1].accounts: "slack:U0A" is already a's account`,
  ],
  ["a stranger in a group", `${ORG}groups:\n  hr: [zoe]`, 'bad.yaml:4 groups.hr[0]: no member, group or role "zoe"'],
  ["deep nesting", `${SKILL}x: ${"[".repeat(70)}${"]".repeat(70)}`, "bad.yaml:4 x: nested more than 64 deep"],
  ["nesting deeper than the stack", `${SKILL}x: ${"[".repeat(20_000)}${"]".repeat(20_000)}`, /^bad.yaml:4/],
  ["an alias that holds itself twice", `${SKILL}x: &x [*x, *x]`, /^bad.yaml:\d.*(nested more than|alias)/],
  ["aliases that multiply", `${SKILL}a0: &a0 [x]\n${ALIASES}`, "bad.yaml:1: Excessive alias count"],
  ["more than 8 MB", `${SKILL}#${"x".repeat(8 * 1024 * 1024)}`, "bad.yaml: larger than 8 MB"],
  ["UTF-16", Buffer.from(`\ufeff${SKILL}`, "utf16le"), "bad.yaml: not UTF-8 text"],
])("a manifest with %s is told where, and nothing is applied", async (_, text, message) => {
  const tickets = { kind: "Connector", name: "tickets", org: "acme", baseUrl: "http://127.0.0.1:9" };
  await site.write("good.yaml", [org(), { ...tickets, actions: [{ name: "list", path: "/" }] }]);
  await site.write("bad.yaml", text);
  const before = await site.dump();
  const refusal = await site.refusal(site.core.apply([site.folder]));
  expect(refusal).toMatch(message);
  expect(refusal).toMatch(/Nothing was applied\.$/);
  expect(await site.dump()).toBe(before);
});

test("a path that does not exist is named", async () => {
  expect(await site.refusal(site.core.apply([join(site.folder, "gone")]))).toMatch("gone: no such file or folder");
});

test("up to 50 faults are shown at once", async () => {
  const skills = Array.from({ length: 80 }, (_, at) => skill(`s${at}`, { owner: `nobody${at}` }));
  const shown = (await site.refusal(site.apply([org(), ...skills]))).split("\n");
  expect(shown.slice(49)).toEqual([expect.stringContaining("nobody"), "… and more.", "Nothing was applied."]);
});

test("a syntax error does not quote its line, which may hold a secret", async () => {
  const refusal = await site.refusal(site.apply("kind: Connector\nauth: { token: SECRET-77: }: x"));
  expect(refusal).toMatch(/^all.yaml:2/);
  expect(refusal).not.toContain("SECRET-77");
});

test("with no Org, naming a person or an org says how to get one", async () => {
  const refusal = await site.refusal(
    site.apply([skill("a", { owner: "alice" }), skill("b", { allow: ["hr"] }), skill("c", { org: "acme" })]),
  );
  expect(refusal).toMatch('no member "alice" in org default. List them in an Org manifest');
  expect(refusal).toMatch('"hr" in org default. List it in an Org manifest, or give an id');
  expect(refusal).toMatch('no org "acme". Define it with `kind: Org`, or use one of: default.');
});

test("accounts that would make two members of one org the same person are refused", async () => {
  const other = org({ name: "other", spaces: [], members: [member("both", "slack:U0ALICE", "slack:U0BOB")] });
  expect(await site.refusal(site.apply([org(), other]))).toMatch(/members\[0\].accounts: .* one person/);
});

test.each(["\r\n", "\r"])(
  "a byte order mark, capitals, empty documents and lines that end in %j are read",
  async (end) => {
    const text = `\ufeff# Ours\n---\nkind: org\nname: acme\nspaces: ["Slack: t0acme"]\nmembers:\n---\n---\n${SKILL}visibility: Org\n`;
    await site.apply(text.replaceAll("\n", end));
    expect(await site.seenBy("slack:U0ZOE")).toEqual(["refunds"]);
  },
);

test("a variable's value stays text, a default serves when it is unset, and a doubled dollar escapes", async () => {
  await site.apply(`${SKILL}description: \${env:TRICKY} \${env:NOWHERE:-none} $\${env:TRICKY}`);
  const description = `x\nvisibility: market none \${env:TRICKY}`;
  expect(await site.core.catalog.all()).toMatchObject([{ sharedWith: [expect.any(String)], latest: { description } }]);
});

test("in a folder, API documents, hidden files, other formats and dead links to them are passed over", async () => {
  await site.write("deep/skill.YML", SKILL);
  await site.write("api.json", '{ "openapi": "3.1.0", "paths": {} }');
  await site.write(".github/ci.yaml", "on: push");
  await site.write("notes.md", "# Notes");
  await symlink("nowhere", join(site.folder, "link.md"));
  expect(lines(await site.core.apply([site.folder]))).toEqual(["created Skill default/refunds"]);
});
