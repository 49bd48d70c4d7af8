import { lookup } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { Agent, buildConnector, Pool } from "undici";
import { portOf, privateAddress, type Rule } from "./address.ts";
import { Problem } from "./problem.ts";

/** No connection was made, so the server cannot have acted on the request. */
export class Unreached extends Problem {}

/** The addresses that are checked are the ones dialled, so a name cannot resolve one way and then another. */
function guardedConnector(origin: URL, permits: Rule): buildConnector.connector {
  const port = portOf(origin);
  const allowed = (address: string) => permits({ host: origin.hostname, address, port });
  const refusal = () => new Unreached(privateAddress(origin));

  const guardedLookup: LookupFunction = (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      const addresses = error ? [] : found.filter(({ address }) => allowed(address));
      const [first] = addresses;
      if (first) done(null, options.all ? addresses : first.address, first.family);
      else done(error ?? new Error("refused", { cause: refusal() }), []);
    });
  const connect = buildConnector({ lookup: guardedLookup });

  return (options, done) => {
    // A literal is dialled with no lookup.
    if (isIP(options.hostname) && !allowed(options.hostname)) return queueMicrotask(() => done(refusal(), null));
    connect(options, (error, socket) => {
      if (!error) return done(null, socket);
      if (error.cause instanceof Unreached) return done(error.cause, null);
      const reason = "code" in error ? error.code : error.message;
      done(new Unreached(`Could not reach ${origin.host} (${reason}).`), null);
    });
  };
}

/** Keep-alive connections, each of which `permits` has passed. Requests bring their own time limits. */
export const poolOf = (permits: Rule): Agent =>
  new Agent({
    factory: (origin) =>
      new Pool(origin, { connect: guardedConnector(new URL(origin), permits), headersTimeout: 0, bodyTimeout: 0 }),
  });
