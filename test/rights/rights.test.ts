import { beforeAll, expect, onTestFailed, test } from "vitest";
import { commandDefinition } from "../../adapters/discord/command.ts";
import { commands } from "../../src/chat/commands/registry.ts";
import * as limits from "../support/discord-limits.ts";
import { onPlatforms } from "../support/world.ts";
import { type Attempt, misspelled } from "./attempts/attempt.ts";
import { onTheOrg } from "./attempts/governing.ts";
import { onRunsAndAccounts } from "./attempts/personal.ts";
import { onResources } from "./attempts/resources.ts";
import { furnish, manifests, nameOf } from "./cast.ts";
import { stageOf } from "./stage.ts";
import { RIGHTS, ROLES } from "./table.ts";

const ATTEMPTS = { ...onResources, ...onRunsAndAccounts, ...onTheOrg };

const TURNED_AWAY = /I only work for members/;
const REFUSED = /\bonly (an? |its |the )|operator allows|not shared|not an org that|not yours|not a member of globex/i;

/** The command that an operation gives, with its action. */
const wordsOf = (operation) => operation.split(":")[0];

test("every command, and every action of one, has rows in the table", async () => {
  const needed = commands.map(async ({ name, options, choices }) => {
    const listed = options.some((option) => option.name === "action" && option.suggested);
    return listed ? (await choices({}, "action")).map(({ value }) => `${name} ${value}`) : name;
  });
  expect(Object.keys(RIGHTS).map(wordsOf)).toEqual(expect.arrayContaining((await Promise.all(needed)).flat()));
  expect(Object.keys(ATTEMPTS).sort()).toEqual(Object.keys(RIGHTS).sort());
});

function tests(world) {
  let stage;
  let start;
  beforeAll(async () => {
    stage = stageOf(world);
    await furnish(world, stage);
    start = await stage.checkpoint();
  });

  async function outcomeOf({ act, done, on, missing, refusal = REFUSED }: Attempt, cell) {
    const { text, name } = cell;
    if (done(cell)) return "yes";
    if (TURNED_AWAY.test(text)) return "out";
    if (refusal.test(text) && !missing?.test(text)) return "no";
    if (!on) return missing?.test(text) ? "hid" : text;
    // A near miss, so that a hidden name would also show up as a suggestion.
    const other = (await act({ ...cell, name: misspelled(name) })).text;
    return other.replaceAll(misspelled(name), name) === text && !other.replaceAll(misspelled(name), "").includes(name)
      ? "hid"
      : `${text} ≠ ${other}`;
  }

  /** Lets some people try at once, and then puts everything back. */
  async function round(attempt: Attempt, tier, people, memory) {
    const scene = { ...stage, tier, name: attempt.on && nameOf(tier, attempt.on) };
    Object.assign(scene, await attempt.given?.(scene));
    const before = attempt.given ? await stage.read() : start.kept;
    const cells = people.map((who) => ({ ...scene, who, once: (act) => (memory[who] ??= act()) }));
    const replies = await Promise.all(cells.map(attempt.act));
    const after = await stage.read();
    const outcomes = await Promise.all(
      cells.map((cell, at) => outcomeOf(attempt, { ...cell, text: replies[at].text, before, after })),
    );
    await start.restore(after);
    stage.forget();
    if (!outcomes.includes("yes")) expect(after, `after ${people} were refused`).toEqual(before);
    return people.map((who, at) => [who, outcomes[at]]);
  }

  test.each(Object.keys(RIGHTS))("%s", async (operation) => {
    const [attempt, memory, found] = [ATTEMPTS[operation], {}, {}];
    stage.said.clear();
    onTestFailed(async () => start.restore(await stage.read()));
    for (const [tier, expected] of Object.entries(RIGHTS[operation])) {
      // The refused go by themselves, so that any change at all is a fault.
      const [allowed, refused] = [true, false].map((may) => ROLES.filter((who) => (expected[who] === "yes") === may));
      const rounds = [refused, ...(attempt.alone ? allowed.map((who) => [who]) : [allowed])];
      found[tier] = {};
      for (const people of rounds.filter(({ length }) => length > 0))
        Object.assign(found[tier], Object.fromEntries(await round(attempt, tier, people, memory)));
    }
    expect(found).toEqual(RIGHTS[operation]);
    if (commands.some(({ name }) => name === operation.split(/[ :]/)[0]))
      expect([...stage.said].filter((words) => `${words} `.startsWith(`${wordsOf(operation)} `))).not.toEqual([]);
  });

  test("help fits one screen for a member and one message for an admin, and has all that each can use", async () => {
    for (const [who, mostLines] of Object.entries({ member: 21, admin: 26 })) {
      stage.forget();
      const { text } = await stage.go(who, "help");
      const lines = text.split("\n");
      const usable = commands.filter(({ admin }) => !admin || who === "admin").map(({ name }) => name);
      expect(lines.flatMap((line) => /^`\/agent (\w+)/.exec(line)?.[1] ?? []).sort()).toEqual(usable.sort());
      expect(lines.length).toBeLessThanOrEqual(mostLines);
      expect(lines.filter(({ length }) => length > 100)).toEqual([]);
      expect(world.chat.privateMessages(who)).toHaveLength(1);
    }
  });
}

onPlatforms("rights", manifests, tests, { env: { DEPUTY_ALLOWED_HOSTS: "127.0.0.1" } });

test("/agent is within Discord's limits, with no summary cut short", () => {
  const definition = commandDefinition(commands);
  const parts = [definition, ...definition.options, ...definition.options.flatMap(({ options }) => options)];
  expect(limits.command.safeParse(definition).error).toBeUndefined();
  expect(new Set(commands.map(({ name }) => name)).size).toBe(commands.length);
  expect(parts.map(({ name, description }) => name + description).join("").length).toBeLessThanOrEqual(8000);
  const summaries = commands.flatMap((command) => [command, ...command.options]).map(({ summary }) => summary);
  expect(parts.map(({ description }) => description)).toEqual(expect.arrayContaining(summaries));
});
