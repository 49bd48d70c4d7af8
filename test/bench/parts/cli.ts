// A command is timed as a whole process, from its launch. The bot runs meanwhile.
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { sleep } from "../../support/http.ts";
import { marker } from "../../support/world.ts";
import { times, writeHandbook } from "../org.ts";

const byCli = (...measurements) =>
  measurements.map((each) => ({ through: "CLI", unit: "resources", rounds: 3, warmUp: 0, ...each }));

export const apply = byCli(
  {
    name: "To an empty database",
    run: async ({ cli, emptyDatabase }) =>
      expect(await cli(["apply", "manifests", "--wait"], emptyDatabase())).toContain("created"),
  },
  {
    name: "With nothing changed",
    run: async ({ cli }) => expect(await cli(["apply", "manifests"])).toMatch(/^\d+ unchanged\./m),
  },
);

export const indexing = byCli({
  name: "Every file changed",
  unit: "files",
  prepare: writeHandbook,
  run: ({ cli }) => cli(["apply", "manifests/knowledge.yaml", "--wait"]),
});

const exporting = byCli({ name: "deputy export", run: ({ cli }) => cli(["export", marker()]) });

const evaluating = byCli({
  name: "deputy eval",
  unit: "questions",
  count: 10,
  setUp({ folder, scale }) {
    const questions = times(10 * scale, (at) => ({ ask: `Question ${at}?`, expect: { says: "and so on" } }));
    return writeFile(join(folder, "eval.json"), JSON.stringify({ as: "bob", questions }));
  },
  run: ({ cli }) => cli(["eval", "eval.json"]),
});

export { evaluating as eval, exporting as export };

export const backup = byCli(
  { name: "deputy backup", unit: "turns", run: ({ cli }) => cli(["backup", marker()]) },
  {
    name: "deputy restore",
    unit: "turns",
    setUp: async ({ cli }) => void (await cli(["backup", "whole.backup"])),
    run: ({ cli, emptyDatabase }) => cli(["restore", "whole.backup"], emptyDatabase()),
  },
);

/** Only its CPU time and queries say anything. */
export const rest = [
  { name: "5 s with nothing to do", through: "None", unit: "resources", rounds: 1, warmUp: 0, run: () => sleep(5000) },
];

const EMBEDDED = { MONGODB_URI: undefined, DEPUTY_SECRET_KEY: undefined };

export const start = byCli(
  { name: "deputy --help", run: ({ cli }) => cli(["--help"]) },
  { name: "Until ready, with MONGODB_URI", prepare: ({ stop }) => stop(), run: ({ start }) => start() },
  {
    name: "Until ready, embedded database",
    warmUp: 1,
    prepare: ({ stop }) => stop(),
    run: ({ start }) => start(EMBEDDED),
  },
);
