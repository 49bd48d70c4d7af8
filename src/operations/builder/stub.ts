import { agentKind } from "../../agent/kind.ts";
import type { Stub } from "../../catalog/stub.ts";

/** The builder is in no catalog, so nothing that finds agents there can delegate to it, run it or make it a default. */
export const BUILDER: Stub = {
  id: "builder",
  kind: agentKind.name,
  name: "builder",
  description: "Helps you make or change a connector, an agent, a skill or a workflow",
  orgId: "",
  ownerId: "",
  revision: "",
  draft: false,
  private: true,
};

/** What a member can choose from. The builder comes first, so that a search by name finds it before any other. */
export const withBuilder = (visible: Stub[]): Stub[] => [BUILDER, ...visible];
