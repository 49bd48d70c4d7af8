import { agentKind } from "../agent/kind.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { ownersStub } from "../catalog/stub.ts";
import type { Runner } from "../durable/runner.ts";
import { openAiEmbedder } from "../model/embeddings.ts";
import type { Config } from "../runtime/config.ts";
import { type Log, secretsAmong } from "../runtime/log.ts";
import { createOutbound } from "../runtime/outbound.ts";
import { createSandbox } from "../runtime/sandbox/sandbox.ts";
import type { Storage } from "../runtime/storage.ts";
import { builtinsOf } from "../tools/builtin/categories.ts";
import { connectors } from "../tools/connector/toolkit.ts";
import { databases } from "../tools/database/toolkit.ts";
import { openKnowledge } from "../tools/knowledge/knowledge.ts";
import { mcpServers } from "../tools/mcp/toolkit.ts";
import { skills } from "../tools/skill/toolkit.ts";
import type { Toolkit } from "../tools/toolkit.ts";
import { workflowKind } from "../workflow/kind.ts";
import { nodeTypesWith } from "../workflow/nodes/all.ts";
import { databaseNode } from "../workflow/nodes/database.ts";
import { knowledgeNode } from "../workflow/nodes/knowledge.ts";
import { mcpNode } from "../workflow/nodes/mcp.ts";
import { toolNode } from "../workflow/nodes/tool.ts";

/** Every kind of resource, with its tools and its node. A new kind is one more toolkit here. */
export async function openToolkits(
  config: Config,
  parts: { storage: Storage; catalog: Catalog; runner: Runner; log: Log },
) {
  const { catalog, log } = parts;
  const [outbound, sandbox] = [createOutbound(config.allowedHosts), createSandbox()];
  const embedder = config.embeddingModel ? openAiEmbedder(config.model, config.embeddingModel, log) : undefined;
  const [http, sql, builtins] = [connectors(outbound), databases({ log, outbound }), builtinsOf({ sandbox, outbound })];
  const [mcp, knowledge] = await Promise.all([
    mcpServers({ ...parts, outbound }),
    openKnowledge({ ...parts, outbound, embedder }),
  ]);

  const toolkits: Toolkit[] = [http, sql, mcp, knowledge.toolkit, skills];
  const types = nodeTypesWith([toolNode(builtins), databaseNode(sql), mcpNode(mcp), knowledgeNode(knowledge)]);
  const warmed = new Set<string>();

  /** Learns the MCP servers' tools, once for each revision, so that the first turn has them. It never fails. */
  async function warm(): Promise<void> {
    try {
      const servers = (await catalog.active({ kind: mcp.kind.name })).map(ownersStub);
      const fresh = servers.filter(({ revision }) => !warmed.has(revision));
      for (const { revision } of fresh) warmed.add(revision);
      await Promise.all(fresh.map(async (stub) => mcp.warm(stub, await catalog.revisions.read(stub.revision))));
    } catch (err) {
      log.warn({ err }, "the MCP servers could not be listed");
    }
  }

  return {
    sql,
    mcp,
    toolkits,
    builtins,
    knowledge,
    kinds: [...toolkits.map(({ kind }) => kind), agentKind, workflowKind(types)],
    forNodes: { types, sandbox, outbound, envSecrets: secretsAmong(config.env), prepareAction: http.prepareAction },
    warm,
    /** Catches up with the clock, and with an apply by another process. A slow server does not hold it up. */
    refresh(): Promise<void> {
      void warm();
      return knowledge.tick();
    },
    async close(): Promise<void> {
      await Promise.all([mcp.close(), sql.close(), sandbox.close()]);
      await outbound.close();
    },
  };
}
