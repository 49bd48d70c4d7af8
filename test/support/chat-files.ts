// The files that people have sent to a stand-in, served under /files/ beside its API.
const LOGIN_PAGE = "<!DOCTYPE html><html><head><title>Sign in</title></head><body>LOGIN-PAGE</body></html>";

export function createFileHost(origin) {
  const files = new Map();
  let fault;
  return {
    /** The headers of each download so far. */
    requests: [],
    spoil(kind) {
      fault = kind;
    },
    add({ name, bytes, mediaType = "application/octet-stream" }) {
      const [id, body] = [String(700000000000000000n + BigInt(files.size)), Buffer.from(bytes)];
      files.set(id, { body, mediaType });
      return { id, name, mediaType, size: body.length, url: `${origin()}/files/${id}` };
    },
    serve({ path, headers }, response, refusal) {
      this.requests.push(headers);
      const [file, failure] = [files.get(path.split("/")[2]), fault ?? refusal];
      if (failure === "login") response.writeHead(200, { "content-type": "text/html; charset=utf-8" }).end(LOGIN_PAGE);
      else if (failure || !file) response.writeHead(404).end("This content is no longer available.");
      else response.writeHead(200, { "content-type": file.mediaType }).end(file.body);
    },
  };
}
