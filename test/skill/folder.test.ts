import { symlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { skills } from "../../src/tools/skill/toolkit.ts";
import { folderOf } from "../document/files.ts";
import { operatorsCompiler } from "../support/compiler.ts";

const MAIN = "---\nname: refunds\ndescription: >\n  How we\n  refund\nlicense: MIT\n---\n\nSee forms/eu.md.\n";

async function compile(folder, keys = { path: "." }) {
  const warnings = [];
  const compiled = await skills.kind.compile(keys, operatorsCompiler({ folder, warnings }));
  return { ...JSON.parse(JSON.stringify(compiled)), warnings };
}

async function offered(files, skillMode = "stubs") {
  const { spec, description } = await compile(await folderOf(files));
  const stub = { id: "1", name: "refunds", description };
  const shelf = { stubs: [stub], find: () => stub, open: async () => spec, listing: () => "- refunds" };
  const offer = await skills.offer(shelf, { skillMode });
  return { ...offer, read: async (file) => (await offer.tools[0].prepare({ name: "refunds", file })).run() };
}

test("SKILL.md gives the description and the body, however it was saved or named", async () => {
  const clean = await compile(await folderOf({ "SKILL.md": MAIN }));
  expect(clean).toMatchObject({ description: "How we refund", spec: { content: "See forms/eu.md." } });
  const saved = await folderOf({ "r/skill.md": `\ufeff${MAIN.replaceAll("\n", "\r\n")}` });
  expect(await compile(saved, { path: "r" })).toEqual(clean);
  expect(await compile(saved, { path: "r/skill.md" })).toEqual(clean);
});

test("text is stored, binary and large files are only named, and hidden files and links out are left", async () => {
  const files = {
    "SKILL.md": MAIN,
    "a.py": "print()",
    "b.png": Buffer.of(0x89),
    "c.txt": "x".repeat(600_000),
    ".env": "",
  };
  const folder = await folderOf(files);
  await symlink(join(await folderOf({ key: "secret" }), "key"), join(folder, "key"));
  const { spec, warnings } = await compile(folder);
  expect(spec.files).toEqual([{ name: "a.py", text: "print()" }, { name: "b.png" }, { name: "c.txt" }]);
  expect(warnings).toEqual([expect.stringContaining("c.txt is not stored")]);
});

test("read_skill lists the files with the body, and reads those and nothing else", async () => {
  const { read, tools } = await offered({ "SKILL.md": MAIN, "forms/eu.md": "Form 7", "logo.png": Buffer.of(0) });
  expect(tools[0].quotes).toBe(true);
  expect(await read()).toMatch(/^See forms\/eu.md.\n.*- forms\/eu.md\n- logo.png \(cannot be read\)$/s);
  expect([await read("forms/eu.md"), await read(".\\forms\\eu.md")]).toEqual(["Form 7", "Form 7"]);
  await expect(read("logo.png")).rejects.toThrow("binary");
  await expect(read("form/eu.md")).rejects.toThrow('Did you mean "forms/eu.md"?');
  for (const file of ["../SKILL.md", import.meta.filename, "constructor"]) {
    await expect(read(file)).rejects.toThrow("no such file");
  }
});

test("an inline skill keeps read_skill only if it has files", async () => {
  expect((await offered({ "SKILL.md": MAIN }, "inline")).tools).toEqual([]);
  const { instructions, read } = await offered({ "SKILL.md": MAIN, "forms/eu.md": "Form 7" }, "inline");
  expect(instructions).toContain("- forms/eu.md");
  expect(await read("forms/eu.md")).toBe("Form 7");
});

test.each([
  [{}, { path: "none" }, "no such file or folder"],
  [{ "a.md": "Hi" }, { path: "." }, "has no SKILL.md"],
  [{ "SKILL.md": "---\ndescription: Use when: asked\n---\nHi" }, { path: "." }, "colon in quotes"],
  [{ "SKILL.md": "---\ndescription: [a]\n---\nHi" }, { path: "." }, "description must be a text"],
  [{ "SKILL.md": "---\nname: a\n---\n" }, { path: "." }, "needs some text"],
  [{ "SKILL.md": MAIN }, { path: ".", content: "Hi" }, "not both"],
])("%j with %j is refused at `path`", async (files, keys, why) => {
  const refusal = { path: ["path"], message: expect.stringContaining(why) };
  await expect(compile(await folderOf(files), keys)).rejects.toMatchObject(refusal);
});
