// Two orgs in one Deputy, and a person's requests to its console.
import { acme, ticketsConnector, workflow } from "../support/world.ts";

const shared = { org: "acme" };
export const gated = (name, gate = {}, fields = {}) =>
  workflow(
    name,
    [
      { id: "prepare", type: "SET", values: { note: "NOTE-{{ inputs.version }}" } },
      {
        id: "gate",
        type: "HUMAN",
        needs: ["prepare"],
        prompt: `${name} {{ inputs.version }}?`,
        approvers: ["bob"],
        ...gate,
      },
      {
        id: "done",
        type: "TEMPLATE",
        needs: ["gate"],
        text: "{{ nodes.prepare.note }} by {{ nodes.gate.approvedBy.first }}",
      },
      { id: "undone", type: "TEMPLATE", needs: ["gate.expired"], text: "late" },
    ],
    { ...shared, inputs: { version: { required: true } }, outputs: { by: "{{ nodes.gate.approvedBy }}" }, ...fields },
  );

/** Mallory owns globex, and carol is in both. Each has a channel, as all the workspace's staff would be in an org that had it. */
export function orgs(world, acmeFields = {}) {
  const member = (name, role = "member") => ({ name, role, accounts: [world.chat.account(name)] });
  const globex = {
    kind: "Org",
    name: "globex",
    channels: [{ id: world.chat.channels[1] }],
    members: [member("mallory", "owner"), member("carol")],
  };
  return [
    acme(world, { spaces: [], channels: [{ id: world.chat.channels[0] }], ...acmeFields }),
    globex,
    ticketsConnector(world, shared),
  ];
}

export async function linkFor(world, name) {
  const { text } = await world.privateReply(name, () => world.chat.dm(name, "agent console"));
  return /http[^\s|>)]+\/sign-in\/[\da-f]+/.exec(text)[0];
}

export const tokenIn = (link) => link.split("/").at(-1);

/** Requests as a browser with `cookie` would send them. A path without a slash in front is within `org`. */
export function clientOf(world, cookie = "", org = "acme") {
  async function send(method, path, body, extra = {}) {
    const url = `${world.url}/console/api${path.startsWith("/") ? path : `/orgs/${org}/${path}`}`;
    const headers = { cookie, "content-type": "application/json", ...extra };
    const response = await fetch(url, {
      method,
      headers,
      body: typeof body === "object" ? JSON.stringify(body) : body,
    });
    return { status: response.status, headers: response.headers, body: await response.json() };
  }
  const get = async (path) => (await send("GET", path)).body;
  const post = async (path, body = {}) => (await send("POST", path, body)).body;
  const idOf = async (name) => (await get("catalog")).find((item) => item.name === name).id;
  const start = async (name, answers, key) => (await post(`workflows/${await idOf(name)}/start`, { answers, key })).id;
  return { cookie, send, get, post, idOf, start, in: (other) => clientOf(world, cookie, other) };
}

export async function signIn(world, name) {
  const { headers } = await clientOf(world).send("POST", "/session", { token: tokenIn(await linkFor(world, name)) });
  return clientOf(world, headers.get("set-cookie").split(";")[0]);
}
