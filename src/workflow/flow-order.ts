import { Problem } from "../runtime/problem.ts";
import { ERROR_EXIT, type Graph, type GraphNode, type Need } from "./graph.ts";
import type { NodeType } from "./node.ts";

type Followers = Map<string, { follower: GraphNode; need: Need }[]>;
const followersByGraph = new WeakMap<Graph, Followers>();

function followersIn(graph: Graph): Followers {
  const known = followersByGraph.get(graph);
  if (known) return known;
  const followers: Followers = new Map(graph.map(({ id }) => [id, []]));
  for (const follower of graph) for (const need of follower.needs) followers.get(need.node)?.push({ follower, need });
  followersByGraph.set(graph, followers);
  return followers;
}

/** A failure or a refusal, as against the normal exit and the branches that refine it. */
export const isSetback = (type: NodeType, exit?: string): boolean =>
  exit === ERROR_EXIT || (exit !== undefined && type.refusals?.includes(exit) === true);

export const rootsOf = (graph: Graph): GraphNode[] => graph.filter(({ needs }) => needs.length === 0);

export function typeIn(types: Map<string, NodeType>, node: GraphNode): NodeType {
  const type = types.get(node.type);
  if (!type) throw new Problem(`this release of Deputy has no ${node.type} node`);
  return type;
}

/** Which nodes follow from which, in one pass through a graph: for running it, and for telling how far it has come. */
export function flowThrough(graph: Graph, types: Map<string, NodeType>) {
  const followers = followersIn(graph);
  const tallies = new Map<GraphNode, { decided: number; arrivals: Need[] }>();

  return {
    /** Those of a node's needs that were taken. */
    arrivalsAt: (node: GraphNode): Need[] => tallies.get(node)?.arrivals ?? [],
    /** Whether all of a node's needs have been decided, so that it either runs or is skipped. */
    isDecided: (node: GraphNode): boolean => (tallies.get(node)?.decided ?? 0) === node.needs.length,
    isFollowed: ({ id }: GraphNode, exit?: string): boolean =>
      followers.get(id)?.some(({ need }) => need.exit === exit) ?? false,

    /** Returns the nodes that may now run. Those that never can are skipped, and so in turn may be their followers. */
    leave(first: GraphNode, by: string | undefined): GraphNode[] {
      const takes = ({ exit }: Need) => (exit ? exit === by : !isSetback(typeIn(types, first), by));
      const [ready, decided]: [GraphNode[], GraphNode[]] = [[], [first]];
      for (const node of decided) {
        for (const { follower, need } of followers.get(node.id) ?? []) {
          const tally = tallies.get(follower) ?? { decided: 0, arrivals: [] };
          tallies.set(follower, tally);
          if (node === first && takes(need)) tally.arrivals.push(need);
          if (++tally.decided < follower.needs.length) continue;
          const runs = tally.arrivals.length >= (typeIn(types, follower).runsOnAny ? 1 : follower.needs.length);
          (runs ? ready : decided).push(follower);
        }
      }
      return ready;
    },
  };
}
