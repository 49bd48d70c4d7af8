import { MongoInstance } from "mongodb-memory-server-core";

/**
 * The library takes each chunk of the server's log for one line, and throws when it is several. It also stops the
 * server at words such as "address already in use", which the log of a slow query can quote from a person's message.
 * So it is given whole lines, and only until the server is up.
 */
export class Mongod extends MongoInstance {
  #unfinished = "";

  override stdoutHandler(chunk: string | Buffer): void {
    if (this.hasInstanceBeenReady) return;
    const lines = `${this.#unfinished}${chunk}`.split("\n");
    this.#unfinished = lines.pop() ?? "";
    for (const line of lines) super.stdoutHandler(line);
  }
}
