import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { openCatalog } from "../../src/catalog/catalog.ts";
import { audience, orgAsViewer, personAsViewer } from "../../src/catalog/visibility.ts";
import { emptyOrg } from "../../src/identity/org.ts";
import { principalFinder, principalsOf } from "../../src/identity/principals.ts";
import { openTestStorage } from "../support/database.ts";

const storage = await openTestStorage();
const catalog = await openCatalog(storage);
afterAll(storage.close);

const [ORGS, PEOPLE, GROUPS] = [
  ["acme", "globex", "initech"],
  ["ann", "ben", "cy", "di"],
  ["hr", "ops"],
];
const IDS = Array.from({ length: 25 }, (_, at) => `r${at}`);
const RANKS = ["member", "admin", "owner"];
const each = (names, arbitrary) => fc.record(Object.fromEntries(names.map((name) => [name, arbitrary])));

// Every org uses the same names for its groups, so a right that leaked between orgs would show.
const worlds = fc.record({
  orgs: each(
    ORGS,
    fc.record({
      members: each(
        PEOPLE,
        fc.option(fc.record({ role: fc.constantFrom(...RANKS), subscriptions: fc.subarray(IDS) }), { freq: 3 }),
      ),
      groups: fc.record({ hr: fc.subarray(PEOPLE), ops: fc.subarray([...PEOPLE, "hr", "admin"]) }),
    }),
  ),
  resources: each(
    IDS,
    fc.record({
      org: fc.constantFrom(...ORGS),
      owner: fc.option(fc.constantFrom(...PEOPLE), { freq: 4 }),
      active: fc.constantFrom(true, true, true, false),
      review: fc.constantFrom("none", "pending", "approved", "approved", "approved and edited since"),
      sharing: fc.oneof(
        fc.constantFrom("org", "market"),
        fc.subarray([...PEOPLE, ...GROUPS, ...RANKS], { minLength: 1, maxLength: 2 }),
      ),
    }),
  ),
});

/** The rule in plain words: the revision that `actor` gets in the orgs that count, if any. It uses none of the product. */
function byTheRule({ orgs, resources }, id, actor, counted) {
  const { org, owner, active, review, sharing } = resources[id];
  const answersTo = (word) =>
    word === actor ||
    (RANKS.includes(word) && RANKS.indexOf(orgs[org].members[actor]?.role) >= RANKS.indexOf(word)) ||
    (GROUPS.includes(word) && orgs[org].groups[word].some(answersTo));
  if (!active) return undefined;
  const here = counted.includes(org);
  const approved = review.startsWith("approved");
  const shared = approved && here && (!Array.isArray(sharing) || sharing.some(answersTo));
  const subscribed =
    approved && sharing === "market" && counted.some((at) => orgs[at].members[actor]?.subscriptions.includes(id));
  const own = (owner ?? org) === actor;
  if (!((own && here) || shared || subscribed)) return undefined;
  if (!(own && here) && !shared) return "market";
  return own && review !== "approved" ? "draft" : "reviewed";
}

const principalNamed = principalFinder({ name: "", members: PEOPLE, groups: GROUPS });

function stored([id, { org, owner, active, review, sharing }]) {
  const approved = review.startsWith("approved");
  const principals = Array.isArray(sharing) ? sharing.map(principalNamed) : ["everyone"];
  return {
    ...{ _id: id, kind: "Skill", name: id, key: id, orgId: org, ownerId: owner ?? org, ownerName: owner ?? org },
    ...{ active, answers: [], needs: [] },
    ...(approved && sharing === "market" && { listing: id, tickets: [id], market: { revision: "market", needs: [] } }),
    sharedWith: approved ? principals.map((principal) => audience(org, principal)) : [],
    latest: { revision: review === "approved" ? "reviewed" : "draft", description: "" },
    reviewed: approved ? { revision: "reviewed", description: "" } : undefined,
  };
}

function seatOf({ orgs }, name, person) {
  const groups = GROUPS.map((group) => ({ name: group, principals: orgs[name].groups[group].map(principalNamed) }));
  const [org, { role, subscriptions }] = [{ ...emptyOrg(name, name), groups }, orgs[name].members[person]];
  return { org, role, subscriptions, principals: principalsOf(org, { role, listedAs: person, platformIds: [] }) };
}

/** Each org by itself, and each person in a channel of each of their orgs and in a DM. */
function situationsIn(world) {
  const ofPeople = PEOPLE.flatMap((actor) => {
    const joined = ORGS.filter((name) => world.orgs[name].members[actor]);
    return [joined, ...joined.map((name) => [name])].map((counted) => {
      const seats = counted.map((name) => seatOf(world, name, actor));
      return { actor, counted, viewer: personAsViewer({ personId: actor, seats }) };
    });
  });
  return [...ofPeople, ...ORGS.map((name) => ({ actor: name, counted: [name], viewer: orgAsViewer(name) }))];
}

test("MongoDB shows every person and org exactly what the rule does, at the revision that it does", async () => {
  const outcomes = new Set();
  const property = fc.asyncProperty(worlds, async (world) => {
    await catalog.write({ resources: Object.entries(world.resources).map(stored), removedResources: IDS });
    for (const { actor, counted, viewer } of situationsIn(world)) {
      const revisions = new Map((await catalog.visible(viewer)).map(({ id, revision }) => [id, revision]));
      const expected = IDS.map((id) => byTheRule(world, id, actor, counted));
      expect(
        IDS.map((id) => revisions.get(id)),
        `${actor} in ${counted}`,
      ).toEqual(expected);
      for (const outcome of expected) outcomes.add(outcome);
    }
  });
  await fc.assert(property, { seed: 20_270_102, numRuns: 60 });
  expect(outcomes).toEqual(new Set([undefined, "draft", "reviewed", "market"]));
});

test("a viewer with no id owns nothing", async () => {
  const secret = stored(["r0", { org: "acme", owner: "ann", active: true, review: "none", sharing: "org" }]);
  await catalog.write({ resources: [secret], removedResources: IDS });
  expect(await catalog.visible({ ...orgAsViewer("acme"), actorId: undefined })).toEqual([]);
});
