// Who may do what. `attempts/` says how each operation is tried, and which effect proves it.
//
// yes  It is done.
// no   It is refused with a reason, and nothing changes.
// hid  The reply is that for something which does not exist, and nothing changes.
// out  They are turned away as no member, and nothing changes.
//
// owner, admin  Those of acme
// author        A member, who made all that is private, org, group or market below
// member        Another member, who is in no group
// grouped       A member who is in the group hr
// removed       An admin in hr, whom the owner has removed
// guest         Someone in acme's space who was never admitted
// visitor       A member of globex, in acme's channel
// other         The owner of globex, in globex's channel
// subscriber    A member of globex who subscribes to the author's listings, in globex's channel
//
// own       Each person's own private resource
// private   The author's private one
// org       The author's, shared with acme
// group     The author's, shared with hr
// market    The author's, listed in the Market
// operator  From the operator's manifests, for all of acme
//
// An operation that starts with a capital is a button, which each person presses on a card that someone else was given.
const TABLE = `
                                             owner admin author member grouped removed guest visitor other subscriber
list
select
search
run
turn: call an agent
turn: read a skill
turn: search a knowledge base
turn: call a connector          | own      | yes   yes   yes    yes    yes     out     out   out     yes   yes
                                | private  | hid   hid   yes    hid    hid     out     out   out     hid   hid
                                | org      | yes   yes   yes    yes    yes     out     out   out     hid   hid
                                | group    | hid   hid   yes    hid    yes     out     out   out     hid   hid
                                | market   | yes   yes   yes    yes    yes     out     out   out     hid   yes
                                | operator | yes   yes   yes    yes    yes     out     out   out     hid   hid

create                          |          | yes   yes   yes    yes    yes     out     out   out     yes   yes

edit
publish                         | own      | yes   yes   yes    yes    yes     out     out   out     yes   yes
                                | private  | hid   hid   yes    hid    hid     out     out   out     hid   hid
                                | org      | no    no    yes    no     no      out     out   out     hid   hid
                                | group    | no    no    yes    hid    no      out     out   out     hid   hid
                                | market   | no    no    yes    no     no      out     out   out     hid   no
                                | operator | no    no    no     no     no      out     out   out     hid   hid

Approve a review                | private  | yes   yes   no     no     no      out     out   no      no    no

withdraw                        | own      | no    no    no     no     no      out     out   out     no    no
                                | private  | hid   hid   no     hid    hid     out     out   out     hid   hid
                                | org      | yes   yes   yes    no     no      out     out   out     hid   hid
                                | group    | yes   yes   yes    hid    no      out     out   out     hid   hid
                                | market   | yes   yes   yes    no     no      out     out   out     hid   no
                                | operator | no    no    no     no     no      out     out   out     hid   hid

Withdraw                        | group    | yes   yes   yes    hid    no      out     out   out     out   out

delete                          | own      | yes   yes   yes    yes    yes     out     out   out     yes   yes
                                | private  | hid   hid   yes    hid    hid     out     out   out     hid   hid
                                | org      | yes   yes   yes    no     no      out     out   out     hid   hid
                                | group    | yes   yes   yes    hid    no      out     out   out     hid   hid
                                | market   | yes   yes   yes    no     no      out     out   out     hid   no
                                | operator | no    no    no     no     no      out     out   out     hid   hid

Delete                          | private  | hid   hid   yes    hid    hid     out     out   out     out   out

market                          | own      | hid   hid   hid    hid    hid     out     out   out     hid   hid
                                | private  | hid   hid   hid    hid    hid     out     out   out     hid   hid
                                | org      | hid   hid   hid    hid    hid     out     out   out     hid   hid
                                | group    | hid   hid   hid    hid    hid     out     out   out     hid   hid
                                | market   | yes   yes   yes    yes    yes     out     out   out     yes   yes
                                | operator | hid   hid   hid    hid    hid     out     out   out     hid   hid

# Acme has its own listings already, and the subscriber has subscribed.
market: subscribe               | market   | no    no    no     no     no      out     out   out     yes   no
market: leave                   | market   | no    no    no     no     no      out     out   out     no    yes

# The member has started a workflow, which waits for hr or has failed.
runs                            | org      | hid   hid   yes    yes    yes     out     out   out     hid   hid
                                | operator | yes   yes   hid    yes    yes     out     out   out     hid   hid
Cancel a run                    | org      | hid   hid   yes    yes    no      out     out   out     out   out
                                | operator | yes   yes   hid    yes    no      out     out   out     out   out
Retry a run                     | org      | hid   hid   yes    yes    hid     out     out   out     out   out
                                | operator | yes   yes   hid    yes    hid     out     out   out     out   out
approvals                       | operator | hid   hid   hid    hid    yes     out     out   out     hid   hid
Approve a step
Reject a step                   | operator | no    no    no     no     yes     out     out   out     out   out

help
usage
link
console
console logout
connections
connections: revoke             |          | yes   yes   yes    yes    yes     out     out   out     yes   yes
Revoke the author's             |          | no    no    yes    no     no      out     out   out     out   out

# The other org's owner does these to their own org.
help: admins' commands
usage: who spends
budget
audit
members list
channel show
channel clear                   |          | yes   yes   no     no     no      out     out   out     yes   no
budget: above the operator's    |          | no    no    no     no     no      out     out   out     no    no
Export the audit log            |          | yes   yes   no     no     no      out     out   out     out   out

channel set                     | own      | yes   yes   no     no     no      out     out   out     yes   no
                                | private  | hid   hid   no     no     no      out     out   out     hid   no
                                | org      | yes   yes   no     no     no      out     out   out     hid   no
                                | group    | hid   hid   no     no     no      out     out   out     hid   no
                                | market   | yes   yes   no     no     no      out     out   out     hid   no
                                | operator | yes   yes   no     no     no      out     out   out     hid   no

# To and from the org lab, of which only the admin is an admin too. Membership of the channel's org does not come into it.
channel bind                    |          | no    yes   no     no     no      no      no    no      no    no
channel unbind                  |          | yes   yes   no     no     no      no      no    no      no    no

# Tried on acme's people. The other org's owner can let them into globex or bar them from it, which leaves acme as it is.
members admit
members remove                  |          | yes   yes   no     no     no      out     out   out     yes   no
members remove: an owner        |          | yes   no    no     no     no      out     out   out     yes   no
members promote
members demote                  |          | yes   yes   no     no     no      out     out   out     no    no
members promote: to owner
members demote: an owner        |          | yes   no    no     no     no      out     out   out     no    no
members promote: a stated role
members demote: a stated role   |          | no    no    no     no     no      out     out   out     no    no
`;

const [header, ...lines] = TABLE.split("\n").filter((line) => line.trim() && !line.startsWith("#"));

export const ROLES = header.trim().split(/\s+/);

/** For each operation and tier, each role's outcome. An operation with no row of its own has those of the next. */
export const RIGHTS: Record<string, Record<string, Record<string, string>>> = {};

let [tiers, continued] = [{}, false];
for (const line of lines) {
  const [operation, tier, outcomes] = line.split("|").map((cell) => cell.trim());
  if (operation && !continued) tiers = {};
  if (operation) RIGHTS[operation] = tiers;
  continued = !outcomes;
  if (!continued) tiers[tier] = Object.fromEntries(ROLES.map((role, at) => [role, outcomes.split(/\s+/)[at]]));
}
