// Deputy built and laid out as npm would install it, and run as a process in a folder of its own.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { onTestFinished } from "vitest";
import { freePort } from "../support/http.ts";

/** Only what finds and runs mongod, so that a developer's own tokens never reach a test. */
const INHERITED = ["PATH", "HOME", "XDG_CACHE_HOME", "MONGOMS_SYSTEM_BINARY"];

export async function install() {
  // Inside node_modules, from where the dependencies are found.
  await mkdir("node_modules/.cache", { recursive: true });
  const root = await mkdtemp(resolve("node_modules/.cache/deputy-"));
  await promisify(execFile)("npx", ["tsc", "--noCheck", "--noEmit", "false", "--outDir", join(root, "dist")]);
  for (const file of ["package.json", "manifests"]) await cp(file, join(root, file), { recursive: true });

  /** A working folder and a port, for the current test. */
  async function machine(variables = {}) {
    const [cwd, port] = [await mkdtemp(join(tmpdir(), "deputy-")), await freePort()];
    const env = { ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])), PORT: port, ...variables };
    const started = [];
    onTestFinished(async () => {
      await Promise.all(started.map((each) => each.stop("SIGTERM")));
      await rm(cwd, { recursive: true });
    });

    function start(args, input = "") {
      const child = spawn(process.execPath, [join(root, "dist/src/cli/main.js"), ...args], { cwd, env });
      const said = { stdout: "", stderr: "" };
      for (const name of Object.keys(said)) child[name].setEncoding("utf8").on("data", (text) => (said[name] += text));
      child.stdin.end(input);
      const ended = once(child, "close").then(([code, signal]) => ({ code: code ?? signal, ...said }));
      function stop(signal) {
        child.kill(signal);
        return ended;
      }
      started.push({ stop });
      return { ended, stop, said };
    }
    const get = (path) =>
      fetch(`http://127.0.0.1:${port}${path}`).then(
        async (response) => ({ status: response.status, ...(await response.json()) }),
        () => ({}),
      );
    return { cwd, env, get, start, run: (args, input = "") => start(args, input).ended };
  }
  return { machine, remove: () => rm(root, { recursive: true }) };
}
