import { describe, expect, onTestFinished, test, vi } from "vitest";
import { until } from "../support/http.ts";
import { failing, human, read, set, sharedRig, write } from "../support/workflow.ts";
import { gate } from "../support/world.ts";

const rig = sharedRig();
const statuses = ({ nodes }) => Object.fromEntries(Object.entries(nodes).map(([id, { status }]) => [id, status]));
const refusing = (_, response) => void response.writeHead(500).end("no");

function skipAhead(hours) {
  vi.setSystemTime(Date.now() + hours * 3_600_000);
  onTestFinished(() => void vi.useRealTimers());
}

describe("a graph", () => {
  test("follows the exit that was taken, skips the rest, and joins at a MERGE", async () => {
    const run = await rig.run({
      nodes: [
        { id: "fork", type: "CONDITION", if: "2 > 1" },
        ...[set("yes", ["fork.true"]), set("no", ["fork.false"]), set("after", ["no"]), set("both", ["yes", "no"])],
        { id: "first", type: "MERGE", needs: ["after", "yes", "fork.true"] },
        { id: "all", type: "MERGE", needs: ["after", "yes", "fork.true"], take: "all" },
        { id: "none", type: "MERGE", needs: ["no", "after"] },
      ],
      outputs: { first: "{{ nodes.first }}", all: "{{ nodes.all }}", no: "{{ nodes.no.id }}" },
    });
    expect(run.outputs).toEqual({
      first: { id: "yes" },
      all: { yes: { id: "yes" }, fork: { branch: "true" } },
      no: null,
    });
    expect(statuses(run)).toMatchObject({ no: "skipped", after: "skipped", both: "skipped", none: "skipped" });
  });

  test("runs independent branches at once", async () => {
    rig.api.handle = () => until("both requests", () => rig.api.hits.length === 2);
    expect((await rig.run([read("a"), read("b")])).status).toBe("succeeded");
  });

  test("goes on from the error exit of a node that fails", async () => {
    const run = await rig.run([
      failing("bad"),
      set("next", ["bad"]),
      set("mend", ["bad.error"], { why: "{{ nodes.bad.error }}" }),
    ]);
    expect(run.status).toBe("succeeded");
    expect(statuses(run)).toEqual({ bad: "failed", next: "skipped", mend: "done" });
    expect(run.nodes.mend.output.why).toContain("`until` must be a time");
  });

  test.each([
    ["an error", failing("last", ["s1"]), "Approve", "failed", /^last: `until`/],
    ["a rejection", set("last", ["s1"]), "Reject", "rejected", /^go: olivia rejected it/],
    [
      "END",
      { id: "last", type: "END", needs: ["s1"], status: "failed", message: "No {{ 1 }}" },
      "Approve",
      "failed",
      /^last: No 1$/,
    ],
  ])(
    "is ended by %s, which stops the other branches and withdraws their cards",
    async (_, last, answer, status, error) => {
      const others = [human("other"), write("never", ["other.expired"]), { id: "pause", type: "WAIT", for: "1d" }];
      const { id } = await rig.run([human("go"), set("s1", ["go"]), last, ...others]);
      await rig.click("ASK go", answer);
      expect(await rig.get(id)).toMatchObject({ status, error: expect.stringMatching(error) });
      expect(rig.said("ASK other")[0].text).toContain("Withdrawn");
      expect([rig.cards(), rig.api.hits]).toEqual([[], []]);
    },
  );

  test("that END stops succeeds with the outputs so far, and cuts off a read", async () => {
    rig.api.handle = () => gate();
    const nodes = [read("slow"), set("a"), { id: "end", type: "END", needs: ["a"] }];
    const run = await rig.run({ nodes, outputs: ["{{ nodes.a.id }}", "{{ nodes.slow }}"] });
    expect(run).toMatchObject({ status: "succeeded", outputs: ["a", null] });
  });

  test("keeps its open questions through an outage in another branch", async () => {
    vi.spyOn(rig.core.catalog, "visible").mockImplementationOnce(async () => {
      await until("the card", () => rig.cards().length);
      throw new Error("the database is away");
    });
    const { id } = await rig.run([human("gate"), read("look")]);
    await rig.takeOver();
    expect(await rig.rested(id)).toMatchObject({ status: "waiting", nodes: { look: { status: "done" } } });
    await rig.click("ASK gate", "Approve");
    expect((await rig.get(id)).status).toBe("succeeded");
  });

  test("keeps the definition that it started with, and so does its sub-workflow", async () => {
    const version = (word) => [
      { name: "parent", nodes: [{ id: "sub", type: "SUB_WORKFLOW", workflow: "kid" }, write("w", ["sub"], word)] },
      { kind: "Workflow", name: "kid", nodes: [human("gate"), write("w", ["gate"], `kid-${word}`)] },
    ];
    await rig.run(...version("old"));
    await rig.define(...version("new"));
    await rig.restart();
    await rig.click("ASK", "Approve");
    expect(rig.api.writes()).toEqual(["kid-old", "old"]);
  });
});

describe("a timeout", () => {
  test("fails a read that takes too long", async () => {
    rig.api.handle = () => gate();
    expect((await rig.run([{ ...read("slow"), timeout: "50ms" }])).error).toBe("slow: it took longer than 50ms");
  });

  test("longer than a timer can hold does not fire at once", async () => {
    const run = await rig.run([read("r"), write("w")].map((node) => ({ ...node, timeout: "30d" })));
    expect(run.status).toBe("succeeded");
  });

  test("of a parked loop holds across a restart, and withdraws its cards though the run goes on", async () => {
    const each = { id: "each", type: "FOR_EACH", timeout: "2h", items: [1, 2], nodes: [human("inner")] };
    const { id } = await rig.run([each, human("next", ["each.error"])]);
    await rig.restart();
    skipAhead(2);
    await rig.process.runner.sweep();
    expect((await rig.rested(id)).nodes.each.output).toEqual({ error: "it took longer than 2h" });
    expect(rig.said("ASK inner").map(({ text }) => text.includes("Withdrawn"))).toEqual([true, true]);
    expect(rig.cards()).toHaveLength(1);
  });
});

describe("retries", () => {
  test("repeat a read, with a pause that doubles", async () => {
    const times = [];
    rig.api.handle = (request, response) => (times.push(performance.now()) < 3 ? refusing(request, response) : "fine");
    const run = await rig.run([{ ...read("r"), retries: 5, backoff: "40ms" }]);
    expect(run.nodes.r.output).toBe("fine");
    expect([times[1] - times[0] >= 39, times[2] - times[1] >= 79, times.length]).toEqual([true, true, 3]);
  });

  test("run out, and never repeat a write", async () => {
    rig.api.handle = refusing;
    const post = { id: "post", type: "HTTP", method: "POST", url: `${rig.api.url}/post` };
    for (const node of [read("r"), write("w"), post]) {
      expect((await rig.run([{ ...node, retries: 2, backoff: "1ms" }])).error).toContain("HTTP 500");
    }
    expect(rig.api.hits.map(({ path }) => path)).toEqual(["/r", "/r", "/r", "/w", "/post"]);
  });
});

describe("WAIT", () => {
  test("lets go of the process, and another ends it once its time has come", async () => {
    const { id } = await rig.run([{ id: "pause", type: "WAIT", for: "2h" }, write("w", ["pause"])]);
    await rig.restart();
    for (const status of ["waiting", "succeeded"]) {
      skipAhead(1.5);
      await rig.process.runner.sweep();
      expect((await rig.rested(id)).status).toBe(status);
    }
    expect(rig.api.writes()).toEqual(["w"]);
  });

  test("until a time that has passed does not wait", async () => {
    const run = await rig.run([{ id: "pause", type: "WAIT", until: "2020-01-01T01:00:00+01:00" }]);
    expect(run.nodes.pause.output).toEqual({ until: "2020-01-01T00:00:00.000Z" });
  });
});

describe("a CONNECTOR node", () => {
  test("gets all of 5,000 invoices, and still has them after a restart", async () => {
    const invoices = Array.from({ length: 5000 }, (_, at) => ({ id: at, total: 2, note: "x".repeat(200) }));
    rig.api.handle = () => invoices;
    const sum = {
      id: "sum",
      type: "CODE",
      needs: ["gate"],
      code: "return nodes.list.reduce((n, i) => n + i.total, 0)",
    };
    const { id } = await rig.run([read("list"), human("gate", ["list"]), sum]);
    await rig.restart();
    await rig.click("ASK", "Approve");
    const { nodes } = await rig.get(id);
    expect([nodes.list.output.length, nodes.sum.output, rig.api.hits.length]).toEqual([5000, 10_000, 1]);
  });

  test("fails on an answer that is nested too deeply to store", async () => {
    const deep = "[".repeat(50_000) + "]".repeat(50_000);
    rig.api.handle = (_, response) => void response.writeHead(200, { "content-type": "application/json" }).end(deep);
    expect((await rig.run([read("r")])).error).toContain("deeply nested");
  });
});
