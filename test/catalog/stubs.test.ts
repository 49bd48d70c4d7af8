import { expect, test } from "vitest";
import { stubsOf } from "../../src/catalog/stub.ts";
import { orgAsViewer } from "../../src/catalog/visibility.ts";

const version = (revision) => ({ revision, description: `about ${revision}` });
const resource = (fields) => ({
  ...{ _id: "000001", kind: "Skill", name: "notes", orgId: "acme", ownerId: "ann", ownerName: "ann" },
  ...{ sharedWith: ["acme/everyone"], answers: [], latest: version("one"), reviewed: version("one") },
  ...fields,
});
const viewer = (actorId) => ({ ...orgAsViewer("acme"), actorId });
const room = { orgId: "acme", channel: "slack:C0OPS" };
const namesOf = (...all) => stubsOf(all.map(resource), viewer("ann")).map(({ name }) => name);

test("an owner's draft is theirs alone, and private even though the reviewed revision is not", () => {
  const edited = [resource({ latest: version("two") })];
  expect(stubsOf(edited, viewer("ann"), room)).toMatchObject([{ ...version("two"), private: true }]);
  expect(stubsOf(edited, viewer("ben"), room)).toMatchObject([{ ...version("one"), private: false }]);
});

test("names that clash are told apart by owner, then by id, and other kinds do not clash", () => {
  expect(namesOf({}, { name: "NOTES", ownerName: "ben" }, { kind: "Agent" })).toEqual([
    "ann/notes",
    "ben/NOTES",
    "notes",
  ]);
  expect(namesOf({}, { _id: "000002", orgId: "globex" })).toEqual(["ann/notes/000001", "ann/notes/000002"]);
});

test.each([
  ["shared with the whole org", {}, room, false],
  ["listed in the Market", { sharedWith: [], market: version("one") }, room, false],
  ["shared with a group", { sharedWith: ["acme/group:hr"] }, room, true],
  ["shared with all of another org", { sharedWith: ["globex/everyone"] }, room, true],
  ["in a channel shared with another company", { market: version("one") }, { ...room, external: true }, true],
  ["that answers in this channel", { sharedWith: [], answers: [room.channel] }, { ...room, external: true }, false],
  ["that answers in another channel", { sharedWith: [], answers: ["slack:C0HR"] }, room, true],
  ["that answers in public", { sharedWith: [], answers: ["public"] }, room, false],
  ["in a DM", { sharedWith: [] }, undefined, false],
])("whether a source %s is private follows who else may see it", (_, fields, where, hidden) => {
  expect(stubsOf([resource(fields)], viewer("ann"), where)[0].private).toBe(hidden);
});
