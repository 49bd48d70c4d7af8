import { z } from "zod";
import { type AgentSpec, agentKind } from "../../agent/kind.ts";
import { runAgent } from "../../agent/run-agent.ts";
import { noteOn } from "../../tools/write.ts";
import { askAboutWrites, attachIn, connectIn, reachOf, recorderIn, stubIn } from "../frame.ts";
import { defineNode } from "../node.ts";
import { earlierWritesIn } from "../retry.ts";
import { text, variablesIn } from "../template/schema.ts";

export const agentNode = defineNode({
  type: "AGENT",
  summary: "Has an agent carry out a task with its tools. Its writes wait for a person.",
  keys: z.strictObject({ agent: z.string(), task: text }),
  pauses: true,
  compile: ({ agent: name, task }, { reference }) => ({
    agent: { name, id: reference(agentKind.name, name, ["agent"]) },
    task,
  }),

  async run({ config, scope, render, frame, model, journal, signal }) {
    const reach = await reachOf(frame);
    const agent = await reach.open<AgentSpec>(stubIn(reach, config.agent));
    const behalf = {
      ...reach,
      askerName: reach.name,
      ask: askAboutWrites(frame),
      connect: connectIn(frame),
      attach: attachIn(frame),
      audit: recorderIn(frame),
      agent: config.agent.name,
      announce: () => () => {},
    };
    const wording = render.text(config.task);
    // Another node's output may be a model's own words, so a URL in it does not count as given.
    const isAuthored = variablesIn(config.task).every(({ segments }) => segments[0] === "inputs");
    const given = isAuthored ? [wording] : [config.task.source, JSON.stringify(scope.inputs)];
    const question = [wording, ...earlierWritesIn(frame, journal).map(noteOn)].join("\n\n");
    const task = { as: { agent }, question, history: [], given, journal, signal };
    const services = { ...frame.run.services.agents, model: await model(), log: frame.run.log };
    return { text: (await runAgent(services, behalf, task)).answer };
  },
});
