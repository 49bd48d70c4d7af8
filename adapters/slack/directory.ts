import type { webApi } from "@slack/bolt";
import type { Profile } from "../../src/messaging/port.ts";
import { createNames, type Kind, type Names } from "../common/names.ts";
import { tolerate } from "./api.ts";
import { cached } from "./cached.ts";
import { type Channels, channels } from "./channels.ts";
import { fileReader } from "./files.ts";
import { bare, qualified } from "./ids.ts";
import type { Workspace } from "./installation.ts";

const NO_USER_GROUPS = ["missing_scope", "paid_teams_only", "plan_upgrade_required", "not_allowed_token_type"];

type User = NonNullable<webApi.UsersInfoResponse["user"]>;

const nameOf = (user?: User): string | undefined => user?.profile?.display_name || user?.real_name || user?.name;

/** On Enterprise Grid `team_id` is only one of a person's workspaces. */
const belongsTo = (user: User, team: string): boolean =>
  !user.is_stranger && (user.team_id === team || Boolean(user.enterprise_user?.teams?.includes(team)));

export interface Directory {
  channels: Channels;
  names: Names;
  readFiles: ReturnType<typeof fileReader>;
  profile(account: string, space: string): Promise<Profile>;
  /** Without calling Slack. */
  knownName(user: string): string | undefined;
  forgetUser(user: string): void;
  forgetGroups(): void;
}

/** Who is who, and what is what, in the workspace. */
export function createDirectory({ api, installation }: Workspace): Directory {
  const users = cached(async (user): Promise<User> => {
    const answer = await api.users.info({ user }).catch(tolerate("user_not_found", "user_not_visible"));
    return answer?.user ?? {};
  });
  const groups = cached(async (team_id) => {
    const answer = await api.usergroups.list({ team_id, include_users: true }).catch(tolerate(...NO_USER_GROUPS));
    return (answer?.usergroups ?? []).flatMap(({ id, handle, users }) =>
      id ? [{ id: qualified(id), handle, members: new Set(users) }] : [],
    );
  });

  const rooms = channels(api);

  async function lookUp(kind: Kind, id: string): Promise<string | undefined> {
    if (kind === "account") return nameOf(await users.get(id));
    if (kind === "channel") return rooms.nameOf(id);
    const { team } = await installation();
    return team && (await groups.get(team)).find((group) => group.id === qualified(id))?.handle;
  }
  const names = createNames(qualified, lookUp);

  async function profile(account: string, space: string): Promise<Profile> {
    const [id, team, me] = [bare(account), bare(space), await installation()];
    const outside = (standing: Profile["standing"], name = id) => ({ name, standing, admin: false, groups: [] });
    // The token can vouch for no workspace but its own.
    if (me.team && me.team !== team) return outside("absent");

    const [user, teamGroups] = await Promise.all([users.get(id), groups.get(team)]);
    const name = nameOf(user) ?? id;
    if (!user.id) return outside("absent");
    if (user.deleted) return outside("deactivated", name);
    if (!belongsTo(user, team)) {
      const colleague = me.enterprise !== undefined && user.enterprise_user?.enterprise_id === me.enterprise;
      return outside(colleague ? "absent" : "visitor", name);
    }
    return {
      name,
      standing: user.is_restricted || user.is_ultra_restricted || user.is_bot ? "visitor" : "staff",
      admin: Boolean(user.is_admin || user.is_owner),
      groups: teamGroups.filter(({ members }) => members.has(id)).map((group) => group.id),
    };
  }

  return {
    channels: rooms,
    names,
    readFiles: fileReader(api),
    profile,
    knownName: (user) => nameOf(users.cache.peek(user, { allowStale: true })) ?? names.known(user),
    forgetUser(user) {
      users.cache.delete(user);
      names.forget(user);
    },
    forgetGroups: () => groups.cache.clear(),
  };
}
