import { z } from "zod";
import { audience } from "../../catalog/visibility.ts";
import { serverOf } from "../../tools/mcp/server.ts";
import type { McpServers } from "../../tools/mcp/toolkit.ts";
import { reachOf, stubIn } from "../frame.ts";
import { defineNode } from "../node.ts";
import { value } from "../template/schema.ts";

export const mcpNode = ({ prepareCall }: Pick<McpServers, "prepareCall">) =>
  defineNode({
    type: "MCP",
    summary: "Calls an MCP server's tool, and gives its structured result or else its text.",
    keys: z.strictObject({ server: z.string(), tool: z.string(), parameters: value.optional() }),
    // An apply never reaches the server, so the tool's name is checked only when the node runs.
    compile: ({ server: name, ...rest }, { reference }) => ({
      server: { name, id: reference("McpServer", name, ["server"]) },
      ...rest,
    }),
    target: ({ server, tool }) => `${server.name}: ${tool}`,

    async run({ config, render, frame, signal, write }) {
      const reach = await reachOf(frame, config.server.id);
      const stub = stubIn(reach, config.server);
      const parameters = config.parameters ? render.value(config.parameters) : {};
      const call = await prepareCall(await serverOf(stub, reach), config.tool, parameters);
      const send = async (signal: AbortSignal) => (await call.send(signal)).data;
      if (!call.write) return send(signal);
      const approvers = call.write.approvers.map((each) => audience(stub.orgId, each));
      return write({ action: `${stub.name}: ${config.tool}`, args: call.write.args }, send, approvers);
    },
  });
