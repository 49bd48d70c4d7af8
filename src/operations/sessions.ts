import { hash } from "node:crypto";
import { Schema } from "mongoose";
import { type Asker, askerIn, type Identify, idsOf } from "../identity/asker.ts";
import type { Config } from "../runtime/config.ts";
import { DURABLY, openCollection } from "../runtime/mongo/collection.ts";
import { newKey, sameSecret } from "../runtime/secrets.ts";
import type { Operating } from "./operating.ts";

export const LIFETIME_MS = { link: 10 * 60_000, session: 12 * 3_600_000 } as const;

/** In hex digits: the random part of a token, which its signature follows. */
const RANDOM_LENGTH = 32;

/** Who has signed in. It holds no rights: those are looked up at each request. */
export interface Session {
  personId: string;
  account: string;
  /** The name of the org to open first. */
  org: string;
}

interface Stored extends Session {
  /** The hash of its token. */
  _id: string;
  use: keyof typeof LIFETIME_MS;
  expiresAt: Date;
}

const schema = new Schema<Stored>({
  _id: String,
  use: String,
  personId: String,
  account: String,
  org: String,
  expiresAt: Date,
})
  .index({ expiresAt: 1 }, { expireAfterSeconds: 0 })
  .index({ personId: 1 });

/** Where a browser finds the console, with a slash at the end. */
export function consoleUrl({ publicUrl, http: { host, port } }: Pick<Config, "publicUrl" | "http">): string {
  const local = ["0.0.0.0", "::"].includes(host) ? "127.0.0.1" : host.includes(":") ? `[${host}]` : host;
  return `${publicUrl ?? `http://${local}:${port}`}/console/`;
}

export type Sessions = Awaited<ReturnType<typeof openSessions>>;

/** The console's sign-in links, and the sessions that they are traded for. */
export async function openSessions(
  { storage, directory, identify }: Pick<Operating, "storage" | "directory"> & { identify: Identify },
  url: string,
) {
  const { raw } = await openCollection(storage.connection, "sessions", schema);
  const live = (use: Stored["use"], token: string) => ({
    _id: hash("sha256", token),
    use,
    expiresAt: { $gt: new Date() },
  });
  const signed = (token: string, random = token.slice(0, RANDOM_LENGTH)) =>
    random + storage.secrets.fingerprint(`console ${random}`);
  /** A made-up token costs no query. A rate limit would let strangers lock out everyone behind the same proxy. */
  const wasIssued = (token: string) => sameSecret(token, signed(token));

  async function issue(use: Stored["use"], { personId, account, org }: Session): Promise<string> {
    const [token, expiresAt] = [signed(newKey()), new Date(Date.now() + LIFETIME_MS[use])];
    await raw.insertOne({ _id: live(use, token)._id, use, personId, account, org, expiresAt }, DURABLY);
    return token;
  }

  /** The operator may have given the account to someone else. */
  const ifStill = ({ personId }: Session, asker?: Asker) =>
    asker && idsOf(asker).includes(personId) ? asker : undefined;

  return {
    url,
    /** The person's earlier links stop working. The token is in the fragment, which no server or link preview is sent. */
    async link({ personId, account, seats }: Asker): Promise<string> {
      await raw.deleteMany({ personId, use: "link" });
      return `${url}#/sign-in/${await issue("link", { personId, account, org: seats[0]?.org.name ?? "" })}`;
    },
    /** Uses up a link's token, and gives a session's. */
    async signIn(token: string): Promise<string | undefined> {
      const link = wasIssued(token) && (await raw.findOneAndDelete(live("link", token), DURABLY));
      return link ? issue("session", link) : undefined;
    },
    find: async (token: string): Promise<Session | null> =>
      wasIssued(token) ? raw.findOne(live("session", token)) : null,
    end: async (token: string): Promise<void> => {
      if (wasIssued(token)) await raw.deleteOne(live("session", token), DURABLY);
    },
    /** Ends every session and link of a person. */
    endAll: async (asker: Asker): Promise<void> =>
      void (await raw.deleteMany({ personId: { $in: idsOf(asker) } }, DURABLY)),

    /** A session's person with all their seats, as of now. */
    async holder(session: Session): Promise<Asker | undefined> {
      const identity = await identify(session.account, { direct: true, channel: "" });
      return ifStill(session, identity.is === "member" ? identity.asker : undefined);
    },
    /** The same with their seat in one org. Undefined if they have none, or there is no such org. */
    async holderIn(session: Session, name: string): Promise<Asker | undefined> {
      const org = await directory.orgNamed(name);
      return ifStill(session, org ? await askerIn(identify, org, session.account) : undefined);
    },
  };
}
