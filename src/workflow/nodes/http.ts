import { LONGEST_TIMER_MS } from "../../runtime/deadline.ts";
import { Unreached } from "../../runtime/outbound-pool.ts";
import { type Scrub, scrubberOf } from "../../runtime/outbound-secrets.ts";
import { messageOf, Problem } from "../../runtime/problem.ts";
import { isSecretHeader } from "../../tools/connector/manifest.ts";
import { HttpProblem, replyOf } from "../../tools/connector/reply.ts";
import { jsonOrText } from "../../tools/schema/coerce.ts";
import { OutcomeUnknown } from "../../tools/tool.ts";
import { defineNode, type Scope } from "../node.ts";
import { variablesIn } from "../template/schema.ts";
import { type HttpConfig, httpKeys, requestOf } from "./http/request.ts";
import { outputOf } from "./http/response.ts";
import { secretsHeldBy, secretsIn, typedIn } from "./http/secrets.ts";
import { hostOf, reachOf } from "./http/url.ts";

const isRead = (method: string): boolean => method === "GET" || method === "HEAD";

/** The run's data that a request carries. The manifest's own text is left out, as any of it may be a secret. */
function dataIn({ url, query, body }: HttpConfig, scope: Scope, scrub: Scrub): unknown {
  const entries = variablesIn([url, query, body])
    .filter(({ segments }) => segments.join(".") !== "nodes")
    .map(({ segments }) => [segments.join("."), segments.reduce<unknown>((at, key) => Object(at)[key], scope)]);
  return jsonOrText(scrub(JSON.stringify(Object.fromEntries(entries))));
}

export const httpNode = defineNode({
  type: "HTTP",
  summary: "Makes an HTTP request.",
  keys: httpKeys,
  timeout: 30_000,
  compile(keys, compiler): HttpConfig & ReturnType<typeof typedIn> {
    if (keys.body && isRead(keys.method)) throw new Problem(`a ${keys.method} has no body`, { path: ["body"] });
    const reach = reachOf(keys.url, compiler);
    const secret = Object.keys(keys.headers).find(isSecretHeader);
    if (reach.origin || !secret) return { ...keys, ...reach, ...typedIn(keys, compiler) };
    throw new Problem("this header may be a secret, so `url` must spell out its host", { path: ["headers", secret] });
  },
  target: (config) => `${config.method} ${hostOf(config)}`,
  async run({ config, scope, render, services, write, signal }) {
    const request = requestOf(config, render);
    const named = secretsIn(request.url, request.headers, JSON.stringify([config.url, config.query]));
    const scrub = scrubberOf([...named, ...secretsHeldBy(config, services.envSecrets)]);
    const action = `${request.method} ${request.url.host}`;

    function fail(message: string, sent: boolean): never {
      const told = `${action} failed. ${scrub(message)}`;
      if (!sent || isRead(request.method)) throw new Problem(told);
      throw new OutcomeUnknown(`${told} The change may have been made: check before trying again.`);
    }

    async function send(signal: AbortSignal) {
      const response = await services.outbound
        .request({ ...request, scrub, signal, timeout: LONGEST_TIMER_MS })
        .catch((error) => {
          if (!(error instanceof Problem) || signal.aborted) throw error;
          return fail(error.message, !(error instanceof Unreached));
        });
      const { status, redirected } = response;
      if (status < 300 || config.allowStatus.includes(status)) {
        try {
          return outputOf(action, response, scrub);
        } catch (error) {
          // An answer that cannot be read is no refusal, after which a retry of the run would send the write again.
          throw isRead(request.method) ? error : new OutcomeUnknown(messageOf(error));
        }
      }
      // An API may take a write and then redirect to its result, so a later hop's refusal says nothing of the write.
      if (redirected) fail(`It redirected to a page that answered HTTP ${status}.`, true);
      throw new HttpProblem(action, replyOf(response, scrub));
    }

    if (isRead(request.method)) return send(signal);
    const output = await write({ action, args: dataIn(config, scope, scrub) }, send);
    return output ?? { status: null, headers: {}, body: null };
  },
});
