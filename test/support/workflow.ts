// Deputy's services on a real database, beside a chat that lives in memory, a scripted model and an API that records.
// Nothing here sweeps by itself, so a test decides when a process takes up what another has left.
import { afterAll, afterEach, beforeAll } from "vitest";
import { openServices } from "../../src/cli/services.ts";
import { openRunner } from "../../src/durable/runner.ts";
import { configFrom } from "../../src/runtime/config.ts";
import { newId } from "../../src/runtime/ids.ts";
import { actionPreparer } from "../../src/tools/connector/call.ts";
import { member, openSite, org } from "../apply/site.ts";
import { newDatabase, recordingLog } from "./database.ts";
import { serve, until } from "./http.ts";
import { startModel } from "./model.ts";

export const CHANNEL = "slack:C0OPS";
const TOKEN = "the-operator's-token";
const LEASE_MS = 3_600_000;
const accountOf = (name) => `slack:U0${name.toUpperCase()}`;

export const acme = org({ members: [{ ...member("olivia"), role: "owner" }, member("alice"), member("bob")] });

export const set = (id, needs = [], values = { id }) => ({ id, type: "SET", needs, values });
/** `s1` to `s<length>` in a row. A resumed run takes a while to replay them, and other branches get ahead. */
export const chain = (length, needs = []) =>
  Array.from({ length }, (_, at) => set(`s${at + 1}`, at > 0 ? [`s${at}`] : needs));
export const human = (id, needs = [], fields = {}) => ({ id, type: "HUMAN", needs, prompt: `ASK ${id}?`, ...fields });
export const failing = (id, needs = []) => ({ id, type: "WAIT", needs, until: "never" });
const calling =
  (action) =>
  (id, needs = [], what = id) => ({ id, type: "CONNECTOR", needs, connector: "api", action, parameters: { what } });
export const read = calling("read");
export const write = calling("write");

function chatInMemory() {
  const chat = { messages: [], replies: [], gone: new Set(), beforeSend: async (_card) => {} };
  chat.platform = {
    name: "slack",
    dialect: { limit: 4000, tables: true, headings: 6, defuse: (text) => text },
    pace: { edits: 10_000, perMs: 1000, perChannel: true, gapMs: 20 },
    home: async () => undefined,
    isExternal: async () => false,
    sees: async () => true,
    profile: async (name) => ({
      name,
      standing: chat.gone.has(name) ? "deactivated" : "staff",
      admin: false,
      groups: [],
    }),
    async post(to, card, { key, again }) {
      await chat.beforeSend(card);
      const found = again && chat.messages.find((message) => message.key === key);
      const message = found || { id: newId(), key, to: to.channel ?? to.account, ...card };
      if (!found) chat.messages.push(message);
      return { channel: message.to, id: message.id };
    },
    async edit({ id }, card) {
      await chat.beforeSend(card);
      Object.assign(chat.messages.find((message) => message.id === id) ?? {}, { controls: [] }, card);
    },
    respond: async (_, { text }) => void chat.replies.push(text),
  };
  return chat;
}

/** `object`, with every call of a method going through `around(call, method, args)`. */
const wrapped = (object, around) =>
  new Proxy(object, {
    get: (target, method) =>
      typeof target[method] === "function"
        ? (...args) => around((...others) => target[method](...(others.length > 0 ? others : args)), method, args)
        : target[method],
  });

export async function openRig() {
  const [chat, model, { log, lines }] = [chatInMemory(), await startModel(), recordingLog()];
  const env = { ...newDatabase(), ...model.env, DEPUTY_API_TOKEN: TOKEN, DEPUTY_LIMITS: "off" };
  const site = await openSite(env);
  const { core } = site;
  const echo = ({ path }, _response) => ({ what: path.slice(1) });
  const api = { hits: [], handle: echo, writes: () => api.hits.filter((hit) => hit.method === "POST").map(whatOf) };
  const whatOf = ({ path }) => path.slice(1);
  Object.assign(api, await serve((request, response) => api.hits.push(request) && api.handle(request, response)));
  const actions = [
    { name: "read", path: "/{what}" },
    { name: "write", method: "POST", path: "/{what}" },
  ];
  const connector = { kind: "Connector", name: "api", baseUrl: api.url, actions };
  await site.apply([acme, connector]);

  /** A process. `around(call, part, method, args)` stands between it and the database, the API and the chat. */
  async function boot(around = (call) => call()) {
    const through = (object, part) => wrapped(object, (call, method, args) => around(call, part, method, args));
    const collection = (name) => through(core.storage.db.collection(name), name);
    const shared = core.storage.connection;
    const connection = { model: shared.model.bind(shared), getClient: () => ({ db: () => ({ collection }) }) };
    const storage = { ...core.storage, connection };
    const [runner, outbound] = [await openRunner(storage, log, LEASE_MS), through(core.kits.forNodes.outbound, "api")];
    const forNodes = { ...core.kits.forNodes, outbound, prepareAction: actionPreparer(outbound) };
    const own = { ...core, storage, runner, kits: { ...core.kits, forNodes } };
    const platforms = [through(chat.platform, "chat")];
    return { runner, ...(await openServices(configFrom(env), own, platforms, new AbortController().signal, log)) };
  }

  const rig = {
    ...{ site, core, chat, model, api, connector, boot, logged: lines, process: await boot() },
    apply: async (...documents) => core.apply([await site.write("all.yaml", [acme, connector, ...documents])], {}),
    /** Applies a workflow, given as its nodes or its keys, and returns its name. */
    async define(workflow, ...others) {
      const keys = Array.isArray(workflow) ? { nodes: workflow } : workflow;
      const document = { kind: "Workflow", name: `w${newId()}`, channel: CHANNEL, ...keys };
      await rig.apply(document, ...others);
      return document.name;
    },
    async request(path, init = {}) {
      const headers = { authorization: `Bearer ${TOKEN}`, ...init.headers };
      return (await rig.process.api.request(`/api${path}`, { ...init, headers })).json();
    },
    async start(name, inputs = {}, headers = {}) {
      const init = { method: "POST", body: JSON.stringify({ inputs }), headers };
      return (await rig.request(`/orgs/acme/workflows/${name}/runs`, init)).id;
    },
    get: (id) => rig.request(`/runs/${id}`),
    /** The run once this process has nothing left to do. */
    rested: (id) => rig.process.runner.idle().then(() => rig.get(id)),
    run: async (workflow, ...others) => rig.rested(await rig.start(await rig.define(workflow, ...others))),
    /** Sweeps until the run has this status. */
    async reaches(id, status) {
      await until(`${status} run`, () =>
        rig.process.runner.sweep().then(async () => (await rig.get(id)).status === status),
      );
      return rig.rested(id);
    },
    async restart(around) {
      await rig.process.runner.stop();
      rig.process = await boot(around);
    },
    /** Goes on in a new process, as if the leases of one that was killed had run out. */
    async takeOver() {
      for (const name of ["runs", "approvals"]) {
        const held = { status: { $nin: ["waiting", "open"] }, dueAt: { $exists: true } };
        await core.storage.db.collection(name).updateMany(held, { $set: { dueAt: new Date(0) } });
      }
      rig.process = await boot();
      await rig.process.runner.sweep();
      await rig.process.jobs.approvals();
    },
    latestRun: async () =>
      (await core.storage.db.collection("runs").findOne({ kind: "workflow" }, { sort: { $natural: -1 } }))._id,

    send(name, event) {
      const place = { space: "slack:T0ACME", channel: CHANNEL, direct: false };
      return rig.process.inbox.accept({ id: newId(), account: accountOf(name), place, handle: "handle", ...event });
    },
    /** Returns the private reply, once all that follows from the event has been done. */
    async act(name, event) {
      await rig.send(name, event);
      await rig.process.runner.idle();
      return chat.replies.at(-1);
    },
    async runAs(name, workflow) {
      await rig.act(name, { type: "command", input: `run ${workflow}` });
      return rig.rested(await rig.latestRun());
    },
    async retry(id, name = "olivia") {
      await rig.act(name, { type: "action", action: "retry", value: id });
      return rig.rested(await rig.latestRun());
    },
    cancel: (id, name = "olivia") => rig.send(name, { type: "action", action: "cancel", value: id }),
    said: (text) => chat.messages.filter((message) => message.text.includes(text)),
    /** The questions that can still be answered. */
    cards: (text = "") => rig.said(text).filter(({ controls }) => controls?.some(({ action }) => action === "approve")),
    click(text, label, name = "olivia") {
      const { action, value } = rig.cards(text)[0].controls.find((control) => control.label === label);
      return rig.act(name, { type: "action", action, value });
    },
    expel: (name) => chat.gone.add(accountOf(name)),
    dmOf: accountOf,

    reset() {
      Object.assign(api, { hits: [], handle: echo });
      Object.assign(chat, { messages: [], replies: [], gone: new Set(), beforeSend: async () => {} });
    },
    async close() {
      await rig.process.runner.stop();
      await Promise.all([site.close(), api.close(), model.close()]);
    },
  };
  return rig;
}

/** One rig for a file's tests. It is filled in before they run. */
export function sharedRig() {
  let rig;
  beforeAll(async () => {
    rig = await openRig();
  });
  afterEach(() => rig.reset());
  afterAll(() => rig?.close());
  return new Proxy({}, { get: (_, key) => rig[key] });
}
