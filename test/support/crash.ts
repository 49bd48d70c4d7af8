// Kills one of a rig's processes at a chosen write to the database.
const NEVER = new Promise(() => {});
const STORES = ["journal", "runs", "approvals"];
const IS_WRITE = /^(insert|update|bulkWrite|findOneAnd|replace|delete)/;

/**
 * `around` is for the rig's `boot`. Each document that is written is a point, named in `points`, since a batch can be cut
 * anywhere. From just `before` or `after` the point `at`, no call of the process arrives, and none returns.
 */
export function crashing(when = "never", at = "") {
  const [points, inFlight] = [[], []];
  let [dead, die] = [false, () => {}];

  function pointFor(name) {
    const point = `${name} #${points.filter((earlier) => earlier.startsWith(`${name} #`)).length + 1}`;
    points.push(point);
    return point;
  }

  function pointsOf(part, method, [first]) {
    if (!STORES.includes(part) || !IS_WRITE.test(method)) return [];
    const documents = Array.isArray(first) ? first : [first];
    return documents.map(({ _id }) => pointFor(`${part} ${part === "journal" ? _id.split(" ")[1] : method}`));
  }

  function around(call, part, method, args) {
    // A cursor, which reads only.
    if (method === "find" || method === "aggregate") return call();
    if (dead) return NEVER;
    const cut = pointsOf(part, method, args).indexOf(at);
    if (cut < 0) {
      const made = call();
      inFlight.push(made);
      return made.finally(() => dead && NEVER);
    }
    dead = true;
    const [first, ...rest] = args;
    const kept = cut + Number(when === "after");
    if (kept > 0) inFlight.push(Array.isArray(first) ? call(first.slice(0, kept), ...rest) : call());
    void Promise.allSettled(inFlight).then(die);
    return NEVER;
  }

  /** Resolves once the process is dead, and what it had sent before has arrived. */
  const died = new Promise((resolve) => {
    die = resolve;
  });
  return { around, points, died, isDead: () => dead };
}
