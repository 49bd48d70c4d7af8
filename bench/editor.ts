// How long a 200-node workflow takes to open in the console's editor, and how smoothly a node of it drags.
import { identifier } from "../src/identity/asker.ts";
import { openSessions } from "../src/operations/sessions.ts";
import { launchBrowser } from "./browser.ts";
import { median } from "./median.ts";
import { startRig } from "./rig.ts";

const [NODES, OPENINGS, MOVES] = [200, 5, 120];
const ACCOUNT = "terminal:ada";

/** Branches and joins. */
const nodes = Array.from({ length: NODES }, (_, at) => ({
  id: `n${at}`,
  type: "TEMPLATE",
  text: `Step ${at}`,
  needs:
    at === 0 ? [] : [`n${Math.max(0, at - 1 - ((at * 7) % 9))}`, ...(at % 4 === 0 && at > 20 ? [`n${at - 12}`] : [])],
}));

// These run in the page.
const TIME_OF_FIRST_PAINT = `window.drawn = new Promise((resolve) => {
  const look = () => document.querySelector(".react-flow__edge") ? setTimeout(() => resolve(performance.now())) : requestAnimationFrame(look);
  look();
})`;
const NODE_IN_THE_MIDDLE = `[...document.querySelectorAll(".react-flow__node")]
  .map((node) => ({ id: node.dataset.id, box: node.getBoundingClientRect() }))
  .sort((a, b) => Math.hypot(a.box.x - 600, a.box.y - 400) - Math.hypot(b.box.x - 600, b.box.y - 400))[0].id`;
const RECORD_FRAMES = `window.ticks = []; (function tick() { ticks.push(performance.now()); requestAnimationFrame(tick); })()`;

const rig = await startRig([], { members: [{ name: "ada", accounts: [ACCOUNT] }] });
const browser = await launchBrowser();
try {
  const identify = identifier(rig.core.directory, { profile: async () => undefined, home: async () => undefined });
  const identity = await identify(ACCOUNT, { direct: true, channel: "" });
  if (identity.is !== "member") throw new Error("ada is no member");
  const sessions = await openSessions({ ...rig.core, identify }, `${rig.url}/console/`);

  const first = await (await browser.newContext()).newPage();
  await first.goto(await sessions.link(identity.asker));
  await first.getByRole("button", { name: "Sign in" }).click();
  await first.getByRole("link", { name: "New workflow" }).waitFor();
  const data = { text: JSON.stringify({ kind: "Workflow", name: "large", nodes }, null, 1) };
  const { saved } = await (await first.request.post(`${sessions.url}api/orgs/bench/workflows`, { data })).json();
  const storageState = await first.context().storageState();

  async function open() {
    // With nothing cached, so the script is downloaded and compiled each time.
    const page = await browser.newPage({ storageState, viewport: { width: 1440, height: 900 } });
    await page.addInitScript(TIME_OF_FIRST_PAINT);
    await page.goto(`${sessions.url}#/orgs/bench/workflows/${saved.id}`);
    return { page, ms: await page.evaluate<number>("drawn") };
  }
  const openings: number[] = [];
  while (openings.length < OPENINGS) {
    const { page, ms } = await open();
    openings.push(ms);
    await page.close();
  }

  const { page } = await open();
  await page.getByText("No problems").waitFor();
  const card = page.locator(`[data-id="${await page.evaluate<string>(NODE_IN_THE_MIDDLE)}"] strong`);
  const before = await card.boundingBox();
  if (!before) throw new Error("the node is not in sight");
  await card.hover();
  await page.mouse.down();
  await page.evaluate(RECORD_FRAMES);
  await page.mouse.move(before.x - 150, before.y + 240, { steps: MOVES });
  const ticks = await page.evaluate<number[]>("ticks");
  await page.mouse.up();
  if ((await card.boundingBox())?.y === before.y) throw new Error("the node did not move");

  const frames = ticks.slice(1).map((time, at) => time - (ticks[at] ?? time));
  const slow = frames.toSorted((a, b) => a - b)[Math.floor(frames.length * 0.95)] ?? Number.NaN;
  console.log(`Opening ${NODES} nodes: ${median(openings).toFixed(0)} ms, the median of ${OPENINGS}`);
  console.log(`Dragging one: ${median(frames).toFixed(1)} ms a frame at the median, ${slow.toFixed(1)} ms at p95`);
} finally {
  await browser.close();
  await rig.stop();
}
