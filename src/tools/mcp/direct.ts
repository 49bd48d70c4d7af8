import { z } from "zod";
import { directName } from "../direct-name.ts";
import { optional } from "../meta-tools.ts";
import { type Tool, toolOf } from "../tool.ts";
import { type Listed, titleOf, viewOf } from "./guide.ts";
import type { Workshop } from "./meta-tool.ts";
import { listResources, readResource } from "./resources.ts";
import { deliver } from "./result.ts";

const resourcesTool = toolOf(
  "resources",
  z.strictObject({ uri: optional(z.string(), "string"), query: optional(z.string(), "string") }),
);

/** Whole servers, in the shelf's order so that the list is the same each turn, as far as `room` goes. */
export function fitting(servers: Listed[], room: number): Listed[] {
  let left = room;
  return servers.filter(({ list }) => {
    const size = list.tools.length + Number(list.hasResources);
    const fits = size <= left;
    if (fits) left -= size;
    return fits;
  });
}

/** A tool for each of the server's, and one more if it has resources. */
export function directTools({ server, list }: Listed, { pool, prepareCall }: Workshop): Tool[] {
  const { name } = server.stub;
  const tools = list.tools.map((tool): Tool => {
    const { description, parameters } = viewOf(tool, "direct");
    return {
      name: directName(name, tool.name),
      description: `${name}, ${titleOf(tool)}: ${description}`,
      parameters,
      prepare: (args) => prepareCall(server, tool.name, args),
    };
  });
  if (!list.hasResources) return tools;

  const about = `${name}: reads the document at \`uri\`. Without one, lists its documents, or those that match \`query\`.`;
  const resources = resourcesTool(about, async ({ uri, query }) => ({
    activity: `Looking at ${name}`,
    on: { resources: [server.stub], detail: "resources" },
    run: async (context) =>
      uri
        ? deliver(await readResource(pool, server, uri, context.signal), context)
        : listResources(pool, server, query, context.signal),
  }));
  return [...tools, { ...resources, name: directName(name, "resources") }];
}
