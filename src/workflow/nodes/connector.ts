import { z } from "zod";
import { audience } from "../../catalog/visibility.ts";
import { actionNamed } from "../../tools/connector/call.ts";
import { keyTo } from "../../tools/connector/credentials.ts";
import type { ConnectorSpec } from "../../tools/connector/spec.ts";
import { reachOf, stubIn } from "../frame.ts";
import { defineNode } from "../node.ts";
import { value } from "../template/schema.ts";

export const connectorNode = defineNode({
  type: "CONNECTOR",
  summary: "Calls a connector's action, and gives the whole response.",
  keys: z.strictObject({ connector: z.string(), action: z.string(), parameters: value.optional() }),
  compile({ connector: name, action, parameters }, { reference, inspect }) {
    const id = reference("Connector", name, ["connector"]);
    inspect<ConnectorSpec>(id, ["action"], (spec) => void actionNamed(action, spec, { name }));
    return { connector: { name, id }, action, parameters };
  },
  target: ({ connector, action }) => `${connector.name}: ${action}`,

  async run({ config, render, frame, signal, write }) {
    const reach = await reachOf(frame, config.connector.id);
    const stub = stubIn(reach, config.connector);
    const parameters = config.parameters ? render.value(config.parameters) : {};
    const spec = await reach.open<ConnectorSpec>(stub);
    const key = await keyTo(stub, spec, reach.keyFor);
    const call = frame.run.services.prepareAction(stub, spec, config.action, parameters, key);
    const send = async (signal: AbortSignal) => (await call.send(signal)).body;
    if (!call.write) return send(signal);
    const approvers = call.write.approvers.map((each) => audience(stub.orgId, each));
    return write({ action: `${stub.name}: ${config.action}`, args: call.write.args }, send, approvers);
  },
});
