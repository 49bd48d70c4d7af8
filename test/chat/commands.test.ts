import { expect, test } from "vitest";
import { until } from "../support/http.ts";
import { acme, agent, onPlatforms, skill } from "../support/world.ts";

const manifests = (world) => [
  acme(world, { channels: [{ id: world.chat.channels[1], agent: "triage" }] }),
  ...["support", "finance", "triage", "night shift"].map((name) => agent(name)),
  agent("coach", { owner: "alice", visibility: "private" }),
  skill("refunds"),
];

onPlatforms("commands", manifests, (world) => {
  const answerer = async (name, options) =>
    (await world.turn(name, [], options)).first.system.match(/PERSONA-(.+)/)?.[1] ?? "Auto";
  const tell = (name, text, options) => world.privateReply(name, () => world.chat.mention(name, text, options));

  test("a choice holds for the one who made it, in that channel, until `auto` clears it", async () => {
    expect((await world.command("bob", "select", "Night Shift")).text).toContain("night shift");
    expect([await answerer("bob"), await answerer("alice")]).toEqual(["night shift", "Auto"]);
    expect(await answerer("bob", { dm: true })).toBe("Auto");
    await world.command("bob", "select", "auto");
    expect(await answerer("bob")).toBe("Auto");
  });

  test("the thread's choice beats the channel's, which beats the channel's default", async () => {
    const channel = world.chat.channels[1];
    const { thread, first } = await world.turn("carol", [], { channel });
    expect(first.system).toContain("PERSONA-triage");
    await tell("carol", "agent select support", { channel });
    expect(await answerer("carol", { channel, thread })).toBe("support");
    await tell("carol", "agent select finance", { channel, thread });
    expect(await answerer("carol", { channel, thread })).toBe("finance");
    expect(await answerer("carol", { channel })).toBe("support");
    expect((await tell("carol", "agent select auto", { channel })).text).toContain("triage");
  });

  test("a picker offers the visible agents, and turns into the reply", async () => {
    const picker = await world.command("bob", "select");
    expect(picker.choices).toEqual(["Auto", "builder", "finance", "night shift", "support", "triage"]);
    world.chat.pick("bob", picker, "finance");
    expect(await world.privately("bob", "**finance** answers you")).toMatchObject({ id: picker.id, choices: [] });
    expect(await answerer("bob")).toBe("finance");
    await world.command("bob", "select", "auto");
  });

  test("a picker that was asked for in a thread chooses for that thread, wherever it is shown", async () => {
    const { thread } = await world.turn("olivia");
    world.chat.pick("olivia", await tell("olivia", "agent select", { thread }), "support");
    await world.privately("olivia", "**support** answers you");
    expect([await answerer("olivia", { thread }), await answerer("olivia")]).toEqual(["support", "Auto"]);
  });

  test("a hidden agent is not listed, and is refused in the words for a missing one", async () => {
    expect((await world.command("alice", "list")).text).toMatch(/coach\W+\(private\)/);
    expect((await world.command("bob", "list")).text).not.toContain("coach");
    const [hidden, missing] = [
      await world.command("bob", "select", "coach"),
      await world.command("bob", "select", "couch"),
    ];
    expect(hidden.text).toBe(missing.text.replace("couch", "coach"));
  });

  test("`list` takes a kind, and names the kinds when it does not know one", async () => {
    expect((await world.command("bob", "list", "skills")).text).toContain("About refunds");
    expect((await world.command("bob", "list", "cats")).text).toContain("agents, connectors");
  });

  test("a bare mention gets the help in private, at no model call", async () => {
    const calls = world.model.requests.length;
    expect((await tell("bob", "")).text).toContain("/agent select [name]");
    expect(world.model.requests).toHaveLength(calls);
  });

  test.runIf(world.platform === "discord")("autocomplete suggests only what the person sees", async () => {
    expect(await world.chat.autocomplete("alice", "select", "C")).toEqual(["coach", "finance"]);
    expect(await world.chat.autocomplete("bob", "select", "C")).toEqual(["finance"]);
    expect(await world.chat.autocomplete("guest", "select", "")).toEqual([]);
  });

  test("a chosen agent that is withdrawn gives way at the next turn, and its old picker refuses", async () => {
    const picker = await world.command("bob", "select");
    await world.command("bob", "select", "support");
    const narrowed = (each) => (each.name === "support" ? { ...each, allow: ["alice"] } : each);
    await world.apply(manifests(world).map(narrowed));
    expect(await answerer("bob")).toBe("Auto");
    world.chat.pick("bob", picker, "support");
    await until("the refusal", () => world.chat.privateMessages("bob").at(-1).text.includes("no longer available"));
  });
});
