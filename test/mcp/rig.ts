import { afterAll, onTestFinished } from "vitest";
import { newId } from "../../src/runtime/ids.ts";
import { createOutbound } from "../../src/runtime/outbound.ts";
import { mcpServers } from "../../src/tools/mcp/toolkit.ts";
import { NotConnected } from "../../src/tools/personal/key.ts";
import { shelfOf } from "../../src/tools/shelf.ts";
import { operatorsCompiler } from "../support/compiler.ts";
import { openTestStorage, recordingLog } from "../support/database.ts";

const storage = await openTestStorage();
afterAll(storage.close);

/** The toolkit as one process has it. All rigs of a file share a database, as replicas do. */
export async function rig(limits?) {
  const outbound = createOutbound([]);
  const { log, lines } = recordingLog();
  const connection = storage.connection.useDb(storage.connection.name);
  const kit = await mcpServers({ outbound, storage: { ...storage, connection }, log, limits });
  onTestFinished(() => kit.close().then(outbound.close));
  const opened = [];
  const files = [];
  const attach = async (file) => void files.push(file);
  const context = { signal: new AbortController().signal, journal: { within: (key) => key }, attach };

  /** Compiles a manifest. The spec goes through JSON, as a stored one does. */
  async function server({ name = "docs", private: hidden = false, ...keys }) {
    const compiler = operatorsCompiler();
    const { spec, personal } = await kit.kind.compile(kit.kind.keys.parse(keys), compiler);
    const stub = { id: name, kind: "McpServer", name, description: "", revision: newId(), private: hidden };
    return { stub, spec: JSON.parse(JSON.stringify(spec)), personal };
  }

  /** One turn's tools, for an asker whose own account, if they have connected it, is `key`. */
  async function turn(servers, { key = undefined, ...wishes } = {}) {
    const stubs = servers.map(({ stub }) => stub);
    const shelf = shelfOf("MCP server", stubs, "", {
      async open(stub) {
        opened.push(stub.name);
        return servers[stubs.indexOf(stub)].spec;
      },
      keyFor: async (stub, access) => key ?? Promise.reject(new NotConnected(stub, access)),
    });
    const offer = await kit.offer(shelf, { question: "", toolMode: "meta", room: 100, ...wishes });
    const prepare = (name, args) => offer.tools.find((tool) => tool.name === name).prepare(args);
    const use = async (name, args, more = {}) => (await prepare(name, args)).run({ ...context, ...more });
    const calling = (tool, parameters) => ({ subcommand: "call", server: stubs[0].name, tool, parameters });
    return {
      ...offer,
      names: offer.tools.map(({ name }) => name),
      use,
      mcp: (subcommand, args = {}) => use("mcp", { subcommand, server: stubs[0].name, ...args }),
      prepare: (tool, parameters?) => prepare("mcp", calling(tool, parameters)),
      call: (tool, parameters?, more?) => use("mcp", calling(tool, parameters), more),
    };
  }

  const warm = (...servers) => Promise.all(servers.map(({ stub, spec }) => kit.warm(stub, spec)));
  const only = async (keys) => turn([await server(keys)]);
  return { kit, lines, opened, files, server, turn, warm, only };
}
