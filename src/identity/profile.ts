/** What a platform says of an account in one space. At most a minute old. */
export interface Profile {
  name: string;
  /**
   * `staff`: a full member of a Slack workspace. `visitor`: a guest, someone from another company, or anyone in a
   * Discord server. `absent`: not in this space. `deactivated`: the account has been shut.
   */
  standing: "staff" | "visitor" | "absent" | "deactivated";
  /** Owns or administers the space. */
  admin: boolean;
  /** Slack user groups or Discord roles. */
  groups: string[];
}

/** What only the platforms know. Each gives undefined for one that this installation is not connected to. */
export interface PlatformWord {
  /** An `idle` account is not the one that its holder is using. */
  profile(account: string, space: string, idle?: boolean): Promise<Profile | undefined>;
  /** The space that forms the default org, on this account's platform. */
  home(account: string): Promise<string | undefined>;
}
