import { Problem } from "../../runtime/problem.ts";

/** Where a connection must go, whatever its driver makes of the URL. */
export interface Pin {
  address: string;
  port: number;
}

/** Any other could name a file, a socket or another host. */
const PARAMETERS = ["sslmode", "ssl", "channel_binding", "application_name", "charset", "allowPublicKeyRetrieval"];

/** A database's URL as that of a server on the web, which is what the address guard reads. */
export function endpointOf(address: string): URL {
  const { protocol, hostname, port } = new URL(address);
  return new URL(`http://${hostname}:${port || (protocol === "mysql:" ? 3306 : 5432)}`);
}

/** Refuses a URL by which anyone but the operator would get something of the host's. */
export function checkGuardedUrl(address: string): void {
  const fault = (message: string) => new Problem(message, { path: ["url"] });
  const { hostname, username, password, pathname, searchParams } = new URL(address);
  if (!URL.canParse(`http://${hostname}`)) throw fault("needs the name or address of a server");
  // A driver takes whatever is left out from the host's variables and files.
  if (!username || !password || pathname.length < 2) throw fault("needs a user, a password and a database's name");
  const stray = [...searchParams.keys()].find((name) => !PARAMETERS.includes(name));
  if (stray) throw fault(`only the operator can set "${stray}". You can set ${PARAMETERS.join(", ")}`);
}
