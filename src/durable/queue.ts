import { batched } from "../runtime/batch.ts";
import type { Packed } from "../runtime/mongo/blobs.ts";
import { Problem } from "../runtime/problem.ts";
import type { Backlog, Line, NewRun, Run } from "./run.ts";
import type { Runs } from "./runs.ts";
import { add, lineKey, seatsFor } from "./seats.ts";

export interface Limits {
  /** The most executions of one kind in one process. */
  executions?: number;
  /** The most runs of one kind and tenant that wait to start, in all processes together. */
  backlog?: number;
}

/** A submission was refused, and nothing of it is stored. */
export class Busy extends Problem {
  override name = "Busy";

  constructor() {
    super("Deputy is busy: too much is waiting already, so this was not started. Please try again in a minute.");
  }
}

interface Applicant extends Omit<NewRun, "input"> {
  opensLane: boolean;
  insists: boolean;
  /** Called only once the run is admitted, since a large input is a write of its own. */
  pack(): Promise<Packed>;
}

interface Host {
  /** Whether this process takes up runs of a kind just now. */
  takes(kind: string): boolean;
  execute(run: Run): Promise<unknown>;
  inBackground(work: Promise<unknown>, runId?: string): void;
}

/** Decides which runs start in this process. The rest wait in the database, for whichever process has room. */
export function queueOf(runs: Runs, limits: Limits, { takes, execute, inBackground }: Host) {
  const { executions = 400, backlog: longest = 1000 } = limits;
  const seats = seatsFor(executions);
  /** As last counted, with what this process has done since. So a submission needs no count of its own. */
  let backlogs = new Map<string, Backlog>();
  /** Submissions that are on their way to a backlog. */
  const joining = new Map<string, number>();
  const hasRoom = (line: Line) => takes(line.kind) && seats.freeFor(line);

  function backlogOf({ kind, tenant }: Line): Backlog {
    const backlog = backlogs.get(lineKey({ kind, tenant })) ?? { kind, tenant, queued: 0, ready: 0 };
    backlogs.set(lineKey(backlog), backlog);
    return backlog;
  }
  /** A newcomer does not overtake its own tenant's backlog. */
  const mayStart = (line: Line) => hasRoom(line) && !backlogs.get(lineKey(line))?.ready;
  const startable = (kinds: string[]) =>
    [...backlogs.values()].filter((line) => line.ready > 0 && kinds.includes(line.kind) && hasRoom(line));

  /** Counts the backlogs and takes what there is room for. */
  const fill = batched(async (asked: string[][]) => {
    backlogs = new Map((await runs.backlogs()).map((backlog) => [lineKey(backlog), backlog]));
    const [kinds, shares] = [[...new Set(asked.flat())], new Map<Line, number>()];
    for (;;) {
      const [next] = startable(kinds).sort(seats.fairly);
      if (!next) break;
      next.ready--;
      seats.take(next);
      shares.set(next, (shares.get(next) ?? 0) + 1);
    }
    await Promise.all(Array.from(shares, ([line, count]) => seated(line, count, runs.claim(line, count))));
    return asked;
  });

  function refill({ kind }: Line) {
    if (startable([kind]).length > 0) inBackground(fill([kind]));
  }

  /** Starts the runs that `taking` gives, in the `count` seats that were taken for them, and frees the others. */
  async function seated(line: Line, count: number, taking: Promise<Run[]>): Promise<Run[]> {
    try {
      const taken = await taking;
      for (const run of taken) {
        count--;
        const executing = execute(run).finally(() => {
          seats.leave(line);
          refill(line);
        });
        inBackground(executing, run._id);
      }
      return taken;
    } finally {
      while (count-- > 0) seats.leave(line);
    }
  }

  /** Has `write` give a run its lane: to start here if it may, and otherwise to be ready. False if none got it. */
  async function lead(line: Line, write: (here: boolean) => Promise<Run | null | undefined>): Promise<boolean> {
    if (mayStart(line)) {
      seats.take(line);
      const taking = write(true).then((run) => (run ? [run] : []));
      return (await seated(line, 1, taking)).length > 0;
    }
    if (!(await write(false))) return false;
    backlogOf(line).ready++;
    refill(line);
    return true;
  }

  /** Gives a lane to its oldest queued run, unless the lane is held. The runs of a lane are of one line. */
  async function advance(like: Line & { lane: string }) {
    if (await lead(like, (here) => runs.promote(like.lane, here))) backlogOf(like).queued--;
  }

  async function store({ opensLane, insists: _, pack, ...run }: Applicant): Promise<boolean> {
    const whole = pack().then((input) => ({ ...run, input }));
    if (opensLane && (await lead(run, async (here) => runs.insertFirst(await whole, here)))) return true;
    if (!(await runs.insertQueued(await whole))) return false;
    backlogOf(run).queued++;
    inBackground(advance(run), run._id);
    return true;
  }

  return {
    fill,
    advance,
    /** False if the run was stored before. Throws `Busy` if it would have to join a backlog that is full. */
    async admit(run: Applicant): Promise<boolean> {
      if (run.insists || !run.tenant || (run.opensLane && mayStart(run))) return store(run);
      const [key, { queued, ready }] = [lineKey(run), backlogOf(run)];
      if (queued + ready + (joining.get(key) ?? 0) >= longest) {
        if (await runs.exists(run._id)) return false;
        throw new Busy();
      }
      add(joining, key, 1);
      return store(run).finally(() => add(joining, key, -1));
    },
    /** A waiting run that is due rejoins its lane at the back. */
    async wake(run: Run | null) {
      if (run?.status !== "waiting" || !run.dueAt || !(await runs.rejoin(run))) return;
      backlogOf(run).queued++;
      await advance(run);
    },
  };
}
