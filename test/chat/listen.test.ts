import { expect, test } from "vitest";
import { close, resultsOf, scripted, written } from "../approval/writing.ts";
import { execute } from "../support/model.ts";
import { acme, agent, earlyInMinute, marker, onPlatforms, ticketsConnector, workflow } from "../support/world.ts";

function manifests(world) {
  const [alerts, help] = world.chat.channels;
  const channels = [
    { id: alerts, agent: "triage", listen: "bots" },
    { id: help, listen: "all" },
  ];
  return [
    acme(world, { channels }),
    ticketsConnector(world),
    ticketsConnector(world, { name: "payroll", allow: ["members"] }),
    agent("triage", { connectors: ["tickets", "payroll"] }),
    workflow("announce", [{ id: "say", type: "MESSAGE", text: "OUR-OWN" }]),
  ];
}

onPlatforms(
  "a channel that listens",
  manifests,
  (world) => {
    const alert = (text, options) => world.chat.say("monitor", text, { bot: true, ...options });

    /** The questions that reach the model because of `act`. */
    async function answered(act) {
      const from = world.model.requests.length;
      world.model.script = () => ({ text: "ok" });
      await act();
      await world.settle();
      await world.settle();
      return world.model.requests.slice(from).map(({ asked }) => /POST-\w+/.exec(asked)?.[0]);
    }

    test("to bots has its agent answer an alert in its thread, once", async () => {
      const done = marker();
      world.model.script = () => ({ text: done });
      const { thread, redeliver } = alert("disk full");
      redeliver();
      await world.publicly(done);
      await world.settle();
      expect(world.inThread(thread)).toMatchObject([{ text: expect.stringMatching(`^${done}[^]*not available`) }]);
      expect(world.model.requests).toMatchObject([
        { system: expect.stringContaining("PERSONA-triage"), asked: expect.stringContaining("disk full") },
      ]);
    });

    test("to bots ignores people, replies in threads and Deputy's own posts", async () => {
      const asked = await answered(async () => {
        alert("POST-reply", { thread: world.chat.say("alice", "POST-person").thread });
        await world.chat.command("alice", "run", "announce");
        await world.publicly("OUR-OWN");
      });
      expect(asked).toEqual([]);
    });

    test("gives a bot no private source, and has the admins decide its writes", async () => {
      const looked = scripted(world, execute("payroll", "getTicket", { id: "1" }));
      alert("look");
      await world.publicly(looked);
      expect([resultsOf(world), world.tickets.hits]).toEqual([[expect.stringContaining("no connector")], []]);
      const id = marker();
      const done = scripted(world, close(id));
      alert("close it");
      const card = await world.card(id);
      expect(card.pinged).toEqual(["olivia"]);
      await world.press("alice", card, "Approve", "not yours to decide");
      world.chat.click("olivia", card, "Approve");
      await world.publicly(done);
      expect(written(world)).toEqual([id]);
    });

    test("to all answers members, but not outsiders or a post for someone else", async () => {
      const [channel, bob] = [world.chat.channels[1], world.chat.account("bob").split(":")[1]];
      const asked = await answered(() => {
        world.chat.say("guest", "POST-guest", { channel });
        world.chat.say("alice", `<@${bob}> POST-other`, { channel });
        world.chat.say("alice", "POST-member", { channel });
      });
      expect([asked, world.chat.privateMessages("guest")]).toEqual([["POST-member"], []]);
    });

    test("answers ten posts of a storm, however often each is delivered, and mentions still", async () => {
      await earlyInMinute();
      await world.core.storage.db.collection("rates").deleteMany();
      const asked = await answered(() => {
        for (let at = 0; at < 12; at++) alert(`POST-${at}`).redeliver();
        world.chat.mention("alice", "POST-mention");
      });
      expect([asked.length, asked.includes("POST-mention")]).toEqual([11, true]);
    });
  },
  { env: { DEPUTY_LIMITS: "on" } },
);
