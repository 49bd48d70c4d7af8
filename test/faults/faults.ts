// What goes wrong. Each kind comes round in a seeded order, so that even a short run meets them all.
import { LEASE_MS } from "../../src/durable/runner.ts";
import { sleep, until } from "../support/http.ts";

const restartAfter = (signal) => async (replica) => {
  await replica.signal(signal);
  await replica.start();
};

const TO_A_PROCESS = {
  SIGKILL: restartAfter("SIGKILL"),
  SIGTERM: restartAfter("SIGTERM"),
  async "SIGSTOP past a lease"(replica, draw) {
    void replica.signal("SIGSTOP");
    await sleep(LEASE_MS + draw.between(1000, 8000));
    void replica.signal("SIGCONT");
    await replica.ready();
  },
};

function toTheRest({ db, slack, discord }) {
  const primary = async () => (await db.admin().command({ hello: 1 })).primary;
  return {
    async "primary step-down"() {
      const before = await primary();
      await db.admin().command({ replSetStepDown: 10, secondaryCatchUpPeriodSecs: 8 });
      await until("another primary", async () => (await primary()) !== before, 60_000);
    },
    "Slack's sockets dropped"() {
      for (const socket of slack.sockets) socket.terminate();
    },
    "Discord's sockets dropped": () => discord.disconnect(),
  };
}

const toACall = ({ chats }) => ({
  "429 on a post": (draw) => draw.pick(chats).rateLimitNext("post", draw.pick([1, 2])),
  "429 on an edit": (draw) => draw.pick(chats).rateLimitNext("edit", draw.pick([1, 2])),
  "response to a post lost": (draw) => draw.pick(chats).loseNextResponse(),
});

/** Causes faults until `over` aborts, and resolves once the last is mended. `count` hears of each. */
export async function causeFaults(cluster, chanceFor, over, count) {
  async function series(stream, faults, pauseMs, cause = (fault, draw) => fault(draw)) {
    const draw = chanceFor(stream);
    for (;;) {
      for (const [name, fault] of draw.shuffled(Object.entries(faults))) {
        await sleep(draw.between(0, 2 * pauseMs), undefined, { signal: over }).catch(() => {});
        if (over.aborted) return;
        count(name);
        await cause(fault, draw);
      }
    }
  }
  const onAReplica = (fault, draw) => fault(draw.pick(cluster.replicas.filter(({ healthy }) => healthy)), draw);
  await Promise.all([
    // Two series, so that two of the three may be out at once.
    series("process 1", TO_A_PROCESS, 4000, onAReplica),
    series("process 2", TO_A_PROCESS, 10_000, onAReplica),
    series("the rest", toTheRest(cluster), 10_000),
    series("calls", toACall(cluster), 700),
  ]);
}
