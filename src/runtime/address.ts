import { isIP } from "node:net";
import ipaddr from "ipaddr.js";

/** Where a connection would go: the URL's host and port, and one address that the host stands for. */
export interface Destination {
  host: string;
  address: string;
  port: number;
}

export type Rule = (destination: Destination) => boolean;

const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[\p{L}\p{N}._-]+)(?::(\d+))?$/iu;
/** Azure serves its machines' configuration from an address in public space. */
const AZURE_HOST_AGENT = "168.63.129.16";

function within(address: string, cidr: string): boolean {
  const ip = ipaddr.process(address);
  const range = ipaddr.parseCIDR(cidr);
  return ip.kind() === range[0].kind() && ip.match(range);
}

/** Whether an address is on the open internet. IPv6 forms that wrap an IPv4 address never are. */
export function isPublic(address: string): boolean {
  const ip = ipaddr.parse(address);
  return (
    ip.range() === "unicast" && (ip.kind() === "ipv4" ? address !== AZURE_HOST_AGENT : within(address, "2000::/3"))
  );
}

function ruleOf(entry: string): Rule | undefined {
  const [network = ""] = entry.split("/");
  if (isIP(network)) {
    const cidr = network === entry ? `${entry}/${isIP(network) === 4 ? 32 : 128}` : entry;
    return ipaddr.isValidCIDR(cidr) ? ({ address }) => within(address, cidr) : undefined;
  }
  const [, name, onlyPort] = HOST_AND_PORT.exec(entry) ?? [];
  if (!name || !URL.canParse(`http://${entry}`)) return undefined;
  const { hostname } = new URL(`http://${name}`);
  const literal = hostname.replace(/^\[|\]$/g, "");
  const matches = isIP(literal) ? ruleOf(literal) : ({ host }: Destination) => host === hostname;
  return (destination) => (!onlyPort || Number(onlyPort) === destination.port) && matches?.(destination) === true;
}

/** The address that a URL's host stands for, where that takes no lookup. */
export function evidentAddress({ hostname }: URL): string | undefined {
  const literal = hostname.replace(/^\[|\]$/g, "");
  if (isIP(literal)) return literal;
  return /(^|\.)localhost\.?$/.test(hostname) ? "127.0.0.1" : undefined;
}

export const portOf = ({ port, protocol }: URL): number => Number(port) || (protocol === "https:" ? 443 : 80);

export const privateAddress = ({ host }: URL): string =>
  `${host} is a private address. The operator can allow it in DEPUTY_ALLOWED_HOSTS.`;

/** Whether `entry` is a `host[:port]` or a CIDR range. */
export const isHostRule = (entry: string): boolean => ruleOf(entry) !== undefined;

/** The one answer to "may any resource connect there?" */
export function addressGuard(allowedHosts: string[]): Rule {
  const rules = allowedHosts.flatMap((entry) => ruleOf(entry) ?? []);
  return (destination) => isPublic(destination.address) || rules.some((allows) => allows(destination));
}
