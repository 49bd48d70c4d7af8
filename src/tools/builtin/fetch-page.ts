import { z } from "zod";
import { withDeadline } from "../../runtime/deadline.ts";
import type { Outbound } from "../../runtime/outbound.ts";
import { Problem } from "../../runtime/problem.ts";
import { documentIn } from "../document/response.ts";
import { type Call, type Tool, toolOf } from "../tool.ts";

const NAME = "fetch_page";
/** For fetching and reading together. */
const SECONDS = 60;

const define = toolOf(NAME, z.object({ url: z.string().trim() }));
const tooSlow = () => new Problem(`The page was not read within ${SECONDS} s.`);

function webUrl(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Problem("`url` must be a whole http or https URL.");
  // On a card, `https://intranet@elsewhere` would read as the wrong host.
  if (url.username || url.password) throw new Problem("`url` cannot hold a user name or a password.");
  return url;
}

/** A URL in its results counts as given, so no message here may repeat the one that the model wrote. */
export function fetchPage(outbound: Outbound): Tool {
  async function read(url: URL, signal: AbortSignal): Promise<string> {
    const { title, text } = await documentIn(await outbound.request({ url, signal }), signal);
    const body = text.trim() || "The page has no text. It may need JavaScript, which is not run.";
    return title ? `Title: ${title}\n\n${body}` : body;
  }

  const tool = define("Reads a web page or document as text.", async (args, origins): Promise<Call> => {
    const url = webUrl(args.url);
    return {
      activity: "Reading a page",
      on: { detail: url.host },
      // A URL that the model composed could carry what it has read to any server.
      write: origins.wasGiven(args.url) ? undefined : { action: NAME, args: { url: url.href }, approvers: [] },
      run: ({ signal }) => withDeadline(signal, SECONDS * 1000, tooSlow, (signal) => read(url, signal)),
    };
  });
  return { ...tool, quotes: true };
}
