import { execFile } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { pipeline } from "node:stream/promises";
import { promisify } from "node:util";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { findChromium, launchBrowser, NO_CHROMIUM } from "../../bench/browser.ts";
import { serve } from "../support/http.ts";
import { startWorld } from "../support/world.ts";
import { gated, linkFor, orgs, signIn } from "./site.ts";

const PREFIX = "/tools/deputy";
const skipped = !findChromium() && !process.env.CI;
if (skipped) console.warn(`${NO_CHROMIUM} The console's browser tests are skipped.`);

describe.skipIf(skipped)("the console in a browser", { timeout: 90_000 }, () => {
  let world, browser, proxy;
  const complaints = [];

  beforeAll(async () => {
    // Deputy is behind a proxy that takes a prefix off the path.
    proxy = await serve(async ({ method, url, headers, raw }, response) => {
      if (!url.startsWith(`${PREFIX}/`)) return void response.writeHead(404).end();
      const [reply] = await once(
        request(world.url + url.slice(PREFIX.length), { method, headers }).end(raw),
        "response",
      );
      await pipeline(reply, response.writeHead(reply.statusCode, reply.headers)).catch(() => {});
    });
    [world, browser] = await Promise.all([
      startWorld("slack", (world) => [...orgs(world), gated("ship")], { DEPUTY_PUBLIC_URL: proxy.url + PREFIX }),
      launchBrowser(),
      promisify(execFile)("npm", ["run", "--silent", "build:console"]),
    ]);
  });
  afterEach(() => expect(complaints.splice(0)).toEqual([]));
  afterAll(async () => {
    await browser?.close();
    await Promise.all([proxy?.close(), world?.stop()]);
  });

  async function signedIn(name) {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && complaints.push(message.text()));
    const link = await linkFor(world, name);
    // As a link preview would.
    await fetch(link);
    await page.goto(link);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByRole("heading", { name: "Workflows", exact: true }).waitFor();
    return page;
  }

  test("a member signs in from chat, draws a workflow with a HUMAN node, runs it, and sees it finish once approved in chat", async () => {
    const page = await signedIn("alice");
    expect(page.url()).not.toContain("sign-in");
    await page.getByRole("link", { name: "New workflow" }).click();
    await page.getByRole("option", { name: "HUMAN", exact: true }).click();
    await page.getByRole("textbox", { name: "Prompt" }).fill("May I go on?");
    await page.getByLabel("Add to Approvers").click();
    await page.getByLabel("Approvers 1", { exact: true }).fill("bob");
    await page.getByRole("option", { name: "TEMPLATE", exact: true }).click();
    await page.getByRole("textbox", { name: "Text" }).fill("<img src=x> {{ nodes.human.approvedBy | join }} said yes");
    // A draft outlives its page, and closing the tab asks first.
    await page.getByRole("link", { name: "Workflows", exact: true }).click();
    await page.getByText("has changes that are not saved").waitFor();
    expect(await page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })))).toBe(false);
    await page.getByRole("link", { name: "new-workflow" }).click();
    await page.getByRole("button", { name: "Save and run" }).click();
    await page.getByRole("button", { name: "Start" }).click();

    await page.getByLabel("human, HUMAN, waiting").waitFor();
    await world.chat.click("bob", await world.card("May I go on?", "bob"), "Approve");
    await page.getByLabel("template, TEMPLATE, succeeded").click();
    await page.getByRole("status", { name: "Status" }).getByText("succeeded").waitFor();
    expect(await page.getByRole("region", { name: "Output" }).locator("pre").textContent()).toBe(
      "<img src=x> bob said yes",
    );
    await page.close();
  });

  test("one org's owner cannot open another org's pages, or its data from their own", async () => {
    const alice = await signIn(world, "alice");
    const [run, workflow] = [await alice.start("ship", { version: "1.0" }), await alice.idOf("ship")];
    const page = await signedIn("mallory");
    const refusals = {
      [`acme/runs/${run}`]: "There is no such org, or you are not in it",
      [`globex/runs/${run}`]: "There is no such run, or it is not yours.",
      [`globex/workflows/${workflow}`]: "That no longer exists here.",
      "globex/catalog": "Nothing is shared with you yet",
    };
    for (const [path, refusal] of Object.entries(refusals)) {
      await page.goto(`${proxy.url}${PREFIX}/console/#/orgs/${path}`);
      await page.getByText(refusal).waitFor();
      expect(await page.locator("body").textContent()).not.toMatch(/ship|alice|tickets/);
    }
    expect(await page.evaluate(async () => (await fetch("api/orgs/acme/catalog")).status)).toBe(404);

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.getByText("You are not signed in").waitFor();
  });
});
