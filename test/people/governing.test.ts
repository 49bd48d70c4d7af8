import { describe, expect, test } from "vitest";
import { unlinked } from "../../src/identity/merge.ts";
import { dayOf, usageId } from "../../src/ledger/budgets.ts";
import { until } from "../support/http.ts";
import { execute } from "../support/model.ts";
import { acme, agent, deskAt, marker, onPlatforms, skill, ticketsConnector } from "../support/world.ts";

const on = (chats, name, role) => ({ name, role, accounts: chats.map((chat) => chat.account(name)) });

function manifests(world, { acme: fields = {}, lab = {} } = {}) {
  const { chats } = world;
  const [slack, discord] = chats;
  const members = [on(chats, "olivia", "owner"), on(chats, "adam", "admin"), on(chats, "fixed", "member")];
  members.push(on(chats, "alice"), on(chats, "bob"), on([slack], "lena"), on([slack], "sam"), on([discord], "dora"));
  return [
    acme(world, { members, ...fields }),
    { kind: "Org", name: "lab", members: [on(chats, "adam", "admin"), on(chats, "lars", "owner")], ...lab },
    skill("for-acme", { org: "acme" }),
    skill("for-lab", { org: "lab" }),
    skill("for-lena", { org: "acme", owner: "lena", visibility: "private" }),
    agent("support", { org: "acme" }),
    agent("triage", { org: "acme" }),
    ticketsConnector(world, { org: "acme", auth: { type: "bearer", perUser: true } }),
  ];
}

function tests(world) {
  const personOf = (account) => world.core.directory.personOf(account);
  const collection = (name) => world.core.storage.db.collection(name);
  const reapply = async () => {
    const { changes } = await world.apply(manifests(world));
    expect(changes.filter(({ what }) => what !== "unchanged")).toEqual([]);
  };
  const deeds = async (target) =>
    (await collection("audit").find({ category: "change" }, { sort: "at" }).toArray())
      .filter((entry) => entry.target.includes(target))
      .map(({ who, action }) => `${who} ${action}`);
  function at(index) {
    const chat = world.chats[index];
    const desk = deskAt(chat);
    const sayIn = (channel, name, words, reply) =>
      desk.told(name, reply, () => chat.mention(name, `agent ${words}`, { channel }));
    return { ...desk, chat, sayIn };
  }

  describe.each([0, 1])("platform %i", (index) => {
    test("a role goes up and down a step at a time, never above the giver's, and survives an apply", async () => {
      const { say } = at(index);
      await say("alice", "members promote alice", "Only an admin");
      await say("adam", "members Promote @Alice", "is now an admin");
      await say("adam", "members promote alice", "Only an owner");
      await reapply();
      expect((await say("alice", "members", "The people of acme")).text).toMatch(/alice.*: admin, in the manifest/);
      await say("alice", "members remove olivia", "is an owner, so only an owner");
      await say("olivia", "members demote alice", "is now a member");
      await say("alice", "members", "Only an admin");
    });

    test("an admin's removal of a listed member holds at once and through an apply, until they are admitted", async () => {
      const { say, chat } = at(index);
      const bob = { accounts: chat.account("bob") };
      await collection("people").updateOne(bob, { $set: { "memberships.0.subscriptions": ["listing"] } });
      await say("adam", `members remove ${chat.tag(bob.accounts)}`, "still lists them");
      await reapply();
      await at(1 - index).say("bob", "list", "only work for members");
      await say("adam", "members admit bob", "is admitted");
      await say("bob", "list skills", "for-acme");
      expect((await personOf(bob.accounts)).memberships[0].subscriptions).toBeUndefined();
      expect((await deeds("bob")).slice(-2)).toEqual(["adam remove", "adam admit"]);
    });

    test("only an admin of both orgs binds a channel, and either side unbinds it", async () => {
      const { sayIn, chat } = at(index);
      const channel = chat.channels[1];
      await sayIn(channel, "bob", "channel bind lab", "Only an admin can");
      await sayIn(channel, "lars", "channel bind lab", "Only an admin of acme");
      await sayIn(channel, "olivia", "channel bind lab", "not an org that you can");
      await sayIn(channel, "adam", "channel bind", "belongs to");
      await reapply();
      await sayIn(channel, "lars", "list skills", "for-lab");
      await sayIn(channel, "lars", "channel", "since an admin bound it");
      await sayIn(channel, "olivia", "list", "only work for members of lab");
      await sayIn(channel, "olivia", "channel unbind", "is unbound");
      await sayIn(channel, "bob", "list skills", "for-acme");
      expect(await deeds(channel)).toHaveLength(4);
    });
  });

  test("a stated role is the operator's, the last owner stays, and a name that two people have is refused", async () => {
    const { say, chat } = at(0);
    await say("olivia", "members promote fixed", "only the operator");
    await say("olivia", "members demote adam", "only the operator");
    await say("olivia", "members remove olivia", "the last owner");
    await say("olivia", "members remove alicia", "Did you mean");
    await say("olivia", "members banish bob", "Try list, admit");
    chat.changeUser("mallory", { name: "sam", real_name: "sam", profile: { display_name: "sam" } });
    await say("mallory", "list", "support");
    await say("olivia", "members promote sam", "Several people are called");
  });

  test("of two owners who remove each other at once, one stays", async () => {
    const { say, chat } = at(0);
    await say("otto", "list", "support");
    await say("olivia", "members promote otto", "now an admin");
    await say("olivia", "members promote otto", "now an owner");
    await Promise.all([
      chat.command("olivia", "members", "remove", "otto"),
      chat.command("otto", "members", "remove", "olivia"),
    ]);
    await until("a removal", async () => (await deeds(" (slack")).some((deed) => /^(olivia|otto) remove/.test(deed)));
    await world.core.runner.idle();
    const owners = await Promise.all(["olivia", "otto"].map((name) => personOf(chat.account(name))));
    expect(owners.filter(({ memberships }) => memberships[0].removed)).toHaveLength(1);
    if (owners[0].memberships[0].removed) await say("otto", "members admit olivia", "is admitted");
  });

  test("a default agent answers everyone and survives an apply, until a manifest speaks of the channel", async () => {
    const { say, sayIn, chat } = at(0);
    await say("adam", "channel set suport", "Did you mean");
    await say("adam", "channel set support", "now answers");
    await reapply();
    expect((await world.turn("bob")).first.raw).toContain("PERSONA-support");
    await sayIn(chat.channels[1], "adam", "channel bind lab", "belongs to");
    const channels = chat.channels.slice(0, 2).map((id) => ({ id, agent: "triage" }));
    await world.apply(manifests(world, { acme: { channels } }));
    await say("adam", "channel clear", "only the operator");
    await sayIn(chat.channels[1], "adam", "channel bind lab", "only the operator");
    await world.apply(manifests(world));
    await say("adam", "channel", "Auto");
    await sayIn(chat.channels[1], "adam", "channel", "with its space");
  });

  test("in a server that no org has, only someone who administers it binds a channel", async () => {
    const { sayIn, chat } = at(1);
    const { channel } = chat.invite("lars");
    await sayIn(channel, "adam", "channel bind lab", "Only an admin of this workspace or server");
    await sayIn(channel, "lars", "channel bind", "belongs to");
    await sayIn(channel, "lars", "list skills", "for-lab");
  });

  const codeFor = async (desk, name) => /\w{4}-\w{4}-\w{4}/.exec((await desk.say(name, "link", "Within")).text)[0];
  /** Gives the card that waits for the issuer. */
  async function offer(from, issuer, to, claimant) {
    const card = await to.say(
      claimant,
      `link ${(await codeFor(from, issuer)).toLowerCase()}`,
      "only if both are yours",
    );
    expect(card.text).toContain(from.chat.account(issuer));
    return from.told(issuer, to.chat.account(claimant), () => to.chat.click(claimant, card, "Both are mine"));
  }
  async function click(desk, name, card, button, reply) {
    const before = desk.all(reply, name).length;
    desk.chat.click(name, card, button);
    await until(reply, () => desk.all(reply, name).length > before);
  }

  test("a link takes both sides' yes, brings rights, resources, credentials and usage along, and can be undone", async () => {
    const [slack, discord] = [at(0), at(1)];
    await discord.say("adam", `members admit ${discord.chat.account("lena")}`, "is admitted");
    const done = marker();
    world.model.script = ({ results }) => (results[0] ? { text: done } : execute("tickets", "getTicket", { id: "1" }));
    slack.chat.mention("lena", "look it up");
    slack.chat.click("lena", await slack.card("your own account", "lena", "Connect"), "Connect");
    slack.chat.submit("lena", { [(await slack.form("lena")).labels[0]]: "LENAS-TOKEN" });
    await world.privately("lena", done);
    await world.core.runner.idle();
    const [former, kept] = await Promise.all([slack, discord].map(({ chat }) => personOf(chat.account("lena"))));
    const spent = ({ _id }) => ({ _id: usageId(dayOf(), former.memberships[0].orgId, _id) });
    await collection("usage").updateOne(spent(former), { $set: { tokens: 700 } });

    const card = await offer(discord, "lena", slack, "lena");
    expect((await personOf(slack.chat.account("lena")))._id).toBe(former._id);
    await click(discord, "lena", card, "Both are mine", "now one person");
    await reapply();
    await discord.say("lena", "list skills", "for-lena");
    expect(await collection("usage").findOne(spent(kept))).toMatchObject({ tokens: 700 });
    discord.chat.dm("lena", "look it up");
    await until("second call", () => world.tickets.hits[1]);
    expect(world.tickets.hits[1].headers.authorization).toBe("Bearer LENAS-TOKEN");
    await world.core.runner.idle();

    await click(
      discord,
      "lena",
      await discord.say("lena", "link unlink", "Your accounts"),
      "Unlink",
      "no longer linked",
    );
    await reapply();
    await slack.say("lena", "list skills", "for-lena");
    await discord.say("lena", "list", "only work for members");
    expect((await personOf(slack.chat.account("lena")))._id).toBe(former._id);
    expect(await collection("connections").countDocuments()).toBe(0);
  });

  test("someone whom Slack vouches for brings their Discord account in, and a removal then holds for both", async () => {
    const [slack, discord] = [at(0), at(1)];
    await discord.say("zoe", "list", "only work for members");
    await click(slack, "zoe", await offer(slack, "zoe", discord, "zoe"), "Both are mine", "now one person");
    await discord.say("zoe", "list skills", "for-acme");
    await slack.say("adam", "members remove zoe", "is removed");
    const button = await discord.say("zoe", "list", "only work for members");
    await discord.press("zoe", button, "Request access", "asked the admins");
    await until("request", () => [slack, discord].some((desk) => desk.all("An admin removed them", "adam")[0]));
    expect(await deeds("zoe")).toEqual(["adam remove", "zoe request access"]);
    const zoe = await personOf(slack.chat.account("zoe"));
    const out = { memberships: [{ removed: true }] };
    expect(unlinked(zoe, zoe.links[0])).toMatchObject({ kept: out, left: out });
  });

  test("a link launders no removal and joins no two listed members", async () => {
    const [slack, discord] = [at(0), at(1)];
    const sam = () => codeFor(slack, "sam");
    await discord.say("adam", `members remove ${discord.chat.account("rex")}`, "is removed");
    await discord.say("rex", `link ${await sam()}`, "has removed one of these accounts");
    await discord.say("dora", `link ${await sam()}`, "as two members");
    await slack.say("lena", `link ${await sam()}`, "one account on each platform");
  });

  test("an account that has left neither keeps a linked one in, nor brings its role to a new link", async () => {
    const [slack, discord] = [at(0), at(1)];
    await click(discord, "dora", await offer(discord, "dora", slack, "guest"), "Both are mine", "now one person");
    await discord.say("adam", `members admit ${discord.chat.account("gone")}`, "is admitted");
    await discord.say("adam", `members promote ${discord.chat.account("gone")}`, "is now an admin");
    discord.chat.expel("gone");
    await slack.say("guest", "list skills", "for-acme");
    discord.chat.expel("dora");
    // The adapter would otherwise remember her for a minute.
    await world.halt();
    await world.start();
    await slack.say("guest", "list", "only work for members");

    const card = await discord.told("gone", "only if both are yours", async () =>
      discord.chat.dm("gone", `agent link ${await codeFor(slack, "sam")}`),
    );
    const agreed = () => discord.chat.click("gone", card, "Both are mine");
    await click(slack, "sam", await slack.told("sam", "only if both", agreed), "Both are mine", "now one person");
    expect((await world.command("sam", "members")).text).toContain("Only an admin");
  });

  test("a code is stored hashed, and serves one account, for ten minutes and five tries", async () => {
    const [slack, discord] = [at(0), at(1)];
    const code = await codeFor(slack, "lena");
    expect(JSON.stringify(await collection("linkOffers").find().toArray())).not.toContain(code.slice(0, 4));
    await collection("linkTries").insertOne({ _id: discord.chat.account("guesser"), runs: ["1", "2", "3", "4"] });
    await discord.say("guesser", "link AAAA-AAAA-AAAA", "wrong, used or expired");
    await discord.say("guesser", `link ${code}`, "too many tries");
    const card = await discord.say("first", `link ${code}`, "only if both are yours");
    await discord.say("second", `link ${code}`, "wrong, used or expired");
    await collection("linkOffers").updateMany({}, { $set: { expiresAt: new Date() } });
    await discord.press("first", card, "Both are mine", "wrong, used or expired");
  });
}

onPlatforms("people", manifests, tests, { platforms: [["slack", "discord"]] });
