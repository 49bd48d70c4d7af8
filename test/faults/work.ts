// What people ask for, and what they then see. Nothing here looks inside Deputy.
import { sleep } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, ticketsConnector, workflow } from "../support/world.ts";
import { TOKEN } from "./cluster.ts";

/** How long someone looks at a card that has not changed before they click again. */
const PATIENCE_MS = 10_000;

const closing = ({ name, channels }) => {
  const close = { connector: "tickets", action: "closeTicket", parameters: { id: "{{ inputs.id }}" } };
  const nodes = [
    { id: "gate", type: "HUMAN", prompt: "Close {{ inputs.id }}?", approvers: ["olivia"] },
    { id: "close", type: "CONNECTOR", needs: ["gate"], ...close },
    { id: "said", type: "MESSAGE", needs: ["close"], text: "Closed {{ inputs.id }}." },
  ];
  return workflow(name, nodes, { channel: channels[1], inputs: { id: { required: true } } });
};

export const manifests = (cluster) => [acme(cluster), ticketsConnector(cluster), ...cluster.chats.map(closing)];

export const answerTo = (id) => `Answer ${id}: ${"and so on ".repeat(12)}the end.`;

/** Sets up the model and the API, and returns what people can do. */
export function workOn({ chats, model, api, replicas }, chanceFor, count) {
  const [turns, runs, writes, clickedAt] = [[], [], new Map(), new Map()];
  const [asking, starting, serving] = ["turns", "runs", "servers"].map(chanceFor);

  model.script = ({ asked, results }, response) => {
    model.requests.length = 0;
    const [id] = /T\d+X/.exec(asked);
    if (serving.odds(0.01)) {
      count("model's connection dropped");
      return void response.destroy();
    }
    if (asked.includes("look up") && results.length === 0) return execute("tickets", "getTicket", { id });
    return { text: answerTo(id), gapMs: serving.between(0, 80) };
  };

  api.handle = async ({ method, path }, response) => {
    const id = path.split("/")[2];
    if (method !== "POST") return { id };
    writes.set(id, (writes.get(id) ?? 0) + 1);
    await sleep(serving.between(0, 600));
    if (!serving.odds(0.05)) return { id };
    count("response to a write lost");
    response.destroy();
  };

  function decide(chat, card) {
    if (!card.buttons.includes("It went through")) return chat.click("olivia", card, "Approve");
    // She looks in the tracker, as the card asks her to.
    const [id] = /R\d+X/.exec(card.text);
    runs.find((run) => run.id === id).reported = true;
    chat.click("olivia", card, writes.has(id) ? "It went through" : "Send it again");
  }

  return {
    turns,
    runs,
    writes,

    /** A mention: mostly at the top of a channel, and sometimes in a recent thread, where it may have to queue. */
    ask() {
      const [id, chat] = [`T${turns.length}X`, asking.pick(chats)];
      const recent = turns.slice(-20).filter((turn) => turn.chat === chat);
      const thread = asking.odds(0.2) ? asking.pick(recent)?.thread : undefined;
      const text = `${asking.pick(["look up", "tell me of"])} ${id}`;
      turns.push({ id, chat, thread: chat.mention(asking.pick(["alice", "bob", "carol"]), text, { thread }).thread });
    },

    /** By the API, from a client that tries one replica after another with the same key. */
    async startRun() {
      const run = { id: `R${runs.length}X`, chat: starting.pick(chats) };
      const headers = { authorization: `Bearer ${TOKEN}`, "idempotency-key": run.id };
      const request = { method: "POST", headers, body: JSON.stringify({ inputs: { id: run.id } }) };
      for (let at = runs.push(run); ; at++) {
        const url = `${replicas[at % replicas.length].url}/api/orgs/acme/workflows/${run.chat.name}/runs`;
        const response = await fetch(url, { ...request, signal: AbortSignal.timeout(5000) }).catch(() => undefined);
        if (response?.ok) return;
        if (response?.status < 429) throw new Error(await response.text());
        await sleep(200);
      }
    },

    /** Platforms never send a click again, so the person does, while the card stays open. */
    decideCards() {
      for (const chat of chats) {
        for (const card of [...chat.publicMessages(), ...chat.privateMessages("olivia")]) {
          const open = card.buttons.includes("Approve") || card.buttons.includes("It went through");
          if (!open || Date.now() - (clickedAt.get(card.id) ?? 0) < PATIENCE_MS) continue;
          clickedAt.set(card.id, Date.now());
          decide(chat, card);
        }
      }
    },
  };
}
