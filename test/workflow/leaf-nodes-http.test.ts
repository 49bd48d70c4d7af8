import { afterAll, beforeEach, expect, test } from "vitest";
import { createOutbound } from "../../src/runtime/outbound.ts";
import { OutcomeUnknown } from "../../src/tools/tool.ts";
import { httpNode } from "../../src/workflow/nodes/http.ts";
import { freePort, serve } from "../support/http.ts";
import { compile, runNode } from "./leaf-nodes.ts";

const TOKEN = "tok-0123456789abcdef";
const headers = { Authorization: `Bearer ${TOKEN}` };
let hits;
let writes;
let answer;
const api = await serve((request, response) => {
  hits.push(request);
  return answer(request, response);
});
const outbound = createOutbound([]);
afterAll(() => Promise.all([api.close(), outbound.close()]));
beforeEach(() => {
  [hits, writes, answer] = [[], [], () => ({ ok: true })];
});

function write(shown, act) {
  writes.push(shown);
  return act(new AbortController().signal);
}
const call = (keys, inputs = {}, host = {}) =>
  runNode(httpNode, { url: api.url, ...keys }, { inputs, services: { outbound }, write, ...host });
const raw = (status, type, body) => (_, response) =>
  void response.writeHead(status, { "content-type": type }).end(body);

test("a GET gives the whole response, and is no write", async () => {
  const invoices = Array.from({ length: 5000 }, (_, id) => ({ id }));
  answer = () => invoices;
  const output = await call({ url: `${api.url}/all?a=1`, query: { tag: ["x", "y z"], none: null } });
  expect(output).toMatchObject({ status: 200, headers: { "content-type": "application/json" }, body: invoices });
  expect([hits[0].url, writes]).toEqual(["/all?a=1&tag=x&tag=y%20z", []]);
});

test.each(["../admin", "a?b=1#c", "a&q=2", "%2e%2e", "a\\b", "@x", "字 😀"])(
  "%j stays in its place in the URL",
  async (id) => {
    await call({ url: `${api.url}/t/{{ inputs.id }}/x?q={{ inputs.id }}` }, { id });
    expect(hits[0].path.split("/").map(decodeURIComponent)).toEqual(["", "t", id, "x"]);
    expect(hits[0].query).toEqual({ q: id });
  },
);

test.each(["", ".", "..", null])("%j is not a path segment", async (id) => {
  await expect(call({ method: "delete", url: `${api.url}/t/{{ inputs.id }}` }, { id })).rejects.toThrow(
    "nothing was sent",
  );
  expect([hits, writes]).toEqual([[], []]);
});

test.each([
  [{ url: "http://127.0.0.1{{ inputs.rest }}" }, ["url"]],
  [{ url: "http://{{ inputs.host }}/a" }, ["url"]],
  [{ url: "{{ inputs.base }}/a" }, ["url"]],
  [{ url: "http://me:pw@127.0.0.1/" }, ["url"]],
  [{ url: "{{ inputs.url }}", headers }, ["headers", "Authorization"]],
  [{ url: "http://127.0.0.1/", body: "x" }, ["body"]],
])("%j is refused before any run", (keys, path) => expect(compile(httpNode, keys)).rejects.toMatchObject({ path }));

test("a URL that comes from data reaches a private address only if the operator allows it", async () => {
  const [keys, inputs] = [{ url: "{{ inputs.url }}" }, { url: `${api.url}/a/b` }];
  await expect(call(keys, inputs)).rejects.toThrow("private address");
  const allowing = createOutbound([`127.0.0.1:${api.port}`]);
  await call(keys, inputs, { services: { outbound: allowing } }).finally(() => allowing.close());
  expect(hits.map(({ path }) => path)).toEqual(["/a/b"]);
});

test("a value cannot add a header", async () => {
  await expect(call({ headers: { "X-A": "{{ inputs.a }}" } }, { a: "1\r\nX-B: 2" })).rejects.toThrow("one line");
});

test("a secret variable in a path or a body is hidden when it is echoed", async () => {
  answer = ({ path, raw }) => ({ path, raw });
  const services = { outbound, envSecrets: ["HUSH-IN-PATH", "HUSH-IN-BODY"] };
  const keys = { method: "POST", url: `${api.url}/HUSH-IN-PATH`, body: { word: "HUSH-IN-BODY" } };
  expect((await call(keys, {}, { services })).body).toEqual({ path: "/[secret]", raw: '{"word":"[secret]"}' });
});

test.each([200, 401])("secrets that a %d echoes are hidden everywhere", async (status) => {
  answer = (request, response) => {
    response.statusCode = status;
    response.setHeader("x-echo", request.headers.authorization).setHeader("set-cookie", "session=s3cret");
    return { token: TOKEN, url: request.url };
  };
  const keys = { method: "POST", url: `${api.url}/{{ inputs.id }}`, query: { api_key: "s3cret-key" }, headers };
  const outcome = await call(keys, { id: "T-1" }).then(JSON.stringify, String);
  expect(hits[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
  expect(outcome).toContain("[secret]");
  expect(outcome).not.toMatch(/tok-|s3cret/);
  expect(writes).toEqual([{ action: `POST 127.0.0.1:${api.port}`, args: { "inputs.id": "T-1" } }]);
});

test.each([
  [{ n: "{{ inputs.n }}" }, undefined, '{"n":1}', "application/json"],
  ["n is {{ inputs.n }}", undefined, "n is 1", "text/plain; charset=utf-8"],
  [{ a: "x&y" }, "application/x-www-form-urlencoded", "a=x%26y", "application/x-www-form-urlencoded"],
])("the body %j is sent as its type says", async (body, type, sent, sentType) => {
  await call({ method: "PUT", body, headers: type && { "Content-Type": type } }, { n: 1 });
  expect([hits[0].raw, hits[0].headers["content-type"]]).toEqual([sent, sentType]);
});

test("only a write that was sent and not answered has an unknown outcome", async () => {
  const isUnknown = (keys) => call(keys).catch((error) => error instanceof OutcomeUnknown);
  answer = (_, response) => void response.destroy();
  expect(await isUnknown({ method: "POST" })).toBe(true);
  expect(await isUnknown({ method: "GET" })).toBe(false);
  expect(await isUnknown({ method: "POST", url: `http://127.0.0.1:${await freePort()}` })).toBe(false);
  answer = raw(422, "text/plain", "no");
  expect(await isUnknown({ method: "POST" })).toBe(false);
});

test("a write that a person vouched for has an empty response", async () => {
  expect(await call({ method: "POST" }, {}, { write: async () => undefined })).toEqual({
    status: null,
    headers: {},
    body: null,
  });
});

test("an error status fails unless it is allowed", async () => {
  answer = raw(404, "text/plain; charset=iso-8859-1", Buffer.from("caf\xe9", "latin1"));
  await expect(call({})).rejects.toThrow("answered HTTP 404");
  expect(await call({ allowStatus: [404] })).toMatchObject({ status: 404, body: "café" });
});

test.each([
  ["application/json", '{"cut":', "not JSON"],
  ["image/png", Buffer.from([0x89, 0x50, 0, 0xff]), "not text"],
  ["text/plain", Buffer.alloc(11 * 2 ** 20, "x"), "larger than 10 MB"],
])("a body of %s that cannot be given whole fails", async (type, body, message) => {
  answer = raw(200, type, body);
  await expect(call({})).rejects.toThrow(message);
});
