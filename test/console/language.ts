import { workflowLanguage } from "../../src/operations/json-schema.ts";
import { nodeTypesWith } from "../../src/workflow/nodes/all.ts";
import { databaseNode } from "../../src/workflow/nodes/database.ts";

/** The node types that need no running toolkit to be described. */
export const types = nodeTypesWith([databaseNode({})]);
export const language = workflowLanguage(types);
