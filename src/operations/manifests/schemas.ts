import { z } from "zod";
import { settingsKeys } from "../../agent/kind.ts";
import { accountId, channelId, discordRoleId, spaceId } from "../../identity/id-schemas.ts";
import { ROLES } from "../../identity/person.ts";

const name = z
  .string()
  .trim()
  .min(1, "a name cannot be empty")
  .max(64, "a name has at most 64 characters")
  .regex(/^[^/\p{Cc}]*$/u, "a name cannot hold a slash or a line break");

/** A key with nothing after it, which YAML reads as null, is an empty list. */
const listOf = <Item extends z.ZodType>(item: Item) =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

const tokens = z.int().min(0).optional();

export const orgKeys = z.strictObject({
  kind: z.string(),
  name,
  spaces: listOf(spaceId),
  members: listOf(
    z.strictObject({
      name,
      role: z.enum(ROLES).optional(),
      accounts: z.array(accountId).min(1, "a member needs an account"),
    }),
  ),
  groups: z.record(name, listOf(z.string())).nullish(),
  channels: listOf(
    z
      .strictObject({
        id: channelId,
        agent: z.string().optional(),
        listen: z.enum(["bots", "all"]).optional(),
        open: z.boolean().optional(),
      })
      .refine(({ open, agent }) => !open || agent, { path: ["open"], error: "an open channel needs an `agent`" }),
  ),
  discordRoles: listOf(discordRoleId),
  auto: settingsKeys.default({}),
  budget: z.strictObject({ tokensPerDay: tokens, tokensPerPersonPerDay: tokens }).optional(),
});

export type OrgManifest = z.output<typeof orgKeys>;

/** The keys that every resource has. The others are its kind's. */
export const envelopeKeys = z
  .object({
    kind: z.string(),
    name,
    description: z.string().trim().max(2000).optional(),
    org: z.string().optional(),
    owner: z.string().optional(),
    visibility: z.enum(["org", "private", "market"]).default("org"),
    // Never lenient: were an empty `allow` read as none, it would share with everyone.
    allow: z.array(z.string()).min(1, "name someone, or say `visibility: private`").optional(),
    answers: z.union([z.literal("public"), z.array(channelId)], "expected `public` or a list of channels").default([]),
    active: z.boolean().default(true),
    managedBy: z.enum(["operator", "owner"]).optional(),
  })
  .refine(({ allow, visibility }) => !allow || visibility === "org", {
    path: ["allow"],
    error: "only `visibility: org` can be narrowed",
  })
  .refine(({ managedBy, owner }) => managedBy !== "owner" || owner, {
    path: ["managedBy"],
    error: "it needs an `owner`",
  });

/** The keys that say whose a resource is and who gets it. Only the operator's manifests have them. */
export const SHARING_KEYS = ["org", "owner", "visibility", "allow", "managedBy"];

export const withoutSharing = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([key]) => !SHARING_KEYS.includes(key)));

export type EnvelopeManifest = z.output<typeof envelopeKeys>;
