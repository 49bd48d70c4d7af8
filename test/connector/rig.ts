import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { createOutbound } from "../../src/runtime/outbound.ts";
import { Problem } from "../../src/runtime/problem.ts";
import { connectors } from "../../src/tools/connector/toolkit.ts";
import { operatorsCompiler } from "../support/compiler.ts";
import { serve } from "../support/http.ts";

export const context = { signal: new AbortController().signal };

/** A loopback server that records its requests, and closes with the test. */
export async function recording(handle = () => ({ ok: true })) {
  const hits = [];
  const server = await serve((request, response) => {
    hits.push(request);
    return handle(request, response, hits.length);
  });
  onTestFinished(server.close);
  return { ...server, hits };
}

export const answer = (response, status, headers = {}, body = "") => void response.writeHead(status, headers).end(body);

export const openapi = (paths, rest = {}) => ({ openapi: "3.0.3", info: { title: "Tickets" }, paths, ...rest });

/** The toolkit, an API for it to call, and a folder for documents. */
export async function rig(handle, allowedHosts = []) {
  const api = await recording(handle);
  const folder = mkdtempSync(join(tmpdir(), "deputy-connector-"));
  const outbound = createOutbound(allowedHosts);
  onTestFinished(() => outbound.close().then(() => rmSync(folder, { recursive: true })));
  const toolkit = connectors(outbound);
  const warnings = [];
  const opened = [];

  /** Compiles a manifest whose `document` is written to a file. The spec goes through JSON, as a stored one does. */
  async function connector({ document, name = "tickets", description = "", private: hidden = false, ...keys }) {
    if (document)
      writeFileSync(join(folder, "api"), typeof document === "string" ? document : JSON.stringify(document));
    const manifest = toolkit.kind.keys.parse({ baseUrl: api.url, ...(document && { openapi: "api" }), ...keys });
    const compiler = operatorsCompiler({ folder, warnings });
    const compiled = await toolkit.kind.compile(manifest, compiler);
    const spec = JSON.parse(JSON.stringify(compiled.spec));
    const stub = { id: name, kind: "Connector", name, description, private: hidden };
    const prepare = (...call) => toolkit.prepareAction(stub, spec, ...call);
    const call = async (...call) => prepare(...call).run(context);
    return { stub, spec, prepare, call, description: compiled.description, names: spec.actions.map((one) => one.name) };
  }

  function offer(all, wishes) {
    const stubs = all.map(({ stub }) => stub);
    const shelf = {
      stubs,
      find(name) {
        const stub = stubs.find((one) => one.name === name);
        if (!stub) throw new Problem(`No connector "${name}".`);
        return stub;
      },
      async open(stub) {
        opened.push(stub.name);
        return all[stubs.indexOf(stub)].spec;
      },
      listing: (listed = stubs) => listed.map(({ name }) => `- ${name}`).join("\n"),
    };
    return toolkit.offer(shelf, { question: "", toolMode: "meta", room: 100, ...wishes });
  }

  return { api, folder, warnings, opened, connector, offer };
}

export const use = async (tool, args) => (await tool.prepare(args)).run(context);
