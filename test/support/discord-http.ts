import { z } from "zod";
import { refuse } from "./discord-world.ts";
import { serve } from "./http.ts";

const WITHOUT_TOKEN = /^\w+ \/(interactions|webhooks)\//;

function kindOf(route) {
  if (/^POST \/channels\/\d+\/messages$/.test(route)) return "post";
  if (/^PATCH \/channels\/\d+\/messages\/\d+$/.test(route)) return "edit";
}

/** A message with files is a form: its JSON in `payload_json`, and each file in `files[n]`. */
async function formOf(chunks, headers) {
  const form = await new Response(Buffer.concat(chunks), { headers }).formData();
  const parts = [...form].filter(([key]) => /^files\[\d+\]$/.test(key));
  const read = async ([, file]) => ({ name: file.name, bytes: Buffer.from(await file.arrayBuffer()) });
  return { ...JSON.parse(form.get("payload_json")), files: await Promise.all(parts.map(read)) };
}

/** Serves `routes` under /api/v10, with Discord's errors and the faults that a test asks for. */
export async function serveApi(world, routes) {
  const calls = [];
  /** Multipart bodies as they arrived, since `raw` is text. */
  const forms = new WeakMap();
  const faults = { limited: new Map(), lose: false };
  const patternOf = (route) => new RegExp(`^${route.replaceAll(":id", "(\\d+)").replace(":token", "([^/]+)")}$`);
  const table = routes.map(([route, handle, schema]) => ({ pattern: patternOf(route), handle, schema }));

  function run(route, args, { authorization }) {
    if (!WITHOUT_TOKEN.test(route) && authorization !== `Bot ${world.token}`) refuse(401, 0, "401: Unauthorized");
    const { pattern, handle, schema } =
      table.find(({ pattern }) => pattern.test(route)) ?? refuse(404, 0, "404: Not Found");
    const error = schema?.safeParse(args).error;
    if (error) refuse(400, 50035, z.prettifyError(error));
    return handle(args, ...route.match(pattern).slice(1));
  }

  const http = await serve(async ({ method, path, query, headers, raw }, response) => {
    if (path.startsWith("/files/")) {
      if (headers.authorization) world.refused.push("download: the token left the API");
      const expired = Number.parseInt(query.ex, 16) * 1000 <= Date.now();
      return world.fileHost.serve({ path, headers }, response, expired ? "gone" : undefined);
    }
    const route = `${method} ${decodeURIComponent(path).replace(/^\/api\/v10/, "")}`;
    const chunks = forms.get(response);
    const args = chunks ? await formOf(chunks, headers) : raw ? JSON.parse(raw) : query;
    const kind = kindOf(route);
    calls.push({ method: route, args, at: Date.now() });
    const seconds = faults.limited.get(kind);
    if (faults.limited.delete(kind)) {
      response.statusCode = 429;
      response.setHeader("retry-after", Math.ceil(seconds)).setHeader("x-ratelimit-scope", "shared");
      return { message: "You are being rate limited.", retry_after: seconds, global: false };
    }
    try {
      const result = run(route, args, headers);
      response.statusCode = result ? 200 : 204;
      if (kind === "post" && faults.lose) {
        faults.lose = false;
        response.destroy();
      }
      return result;
    } catch (error) {
      const { status = 500, code = 0, message } = error;
      if (code === 50035 || (code === 0 && status !== 401)) world.refused.push(`${route}: ${message}`);
      response.statusCode = status;
      return { code, message };
    }
  });
  http.server.on("request", (request, response) => {
    if (!request.headers["content-type"]?.startsWith("multipart/")) return;
    forms.set(response, []);
    request.on("data", (chunk) => forms.get(response).push(chunk));
  });
  return { ...http, calls, faults };
}
