// Serves the registry given as the argument on loopback, over plain HTTP, and prints its own address.
// Wine cannot check a certificate's revocation, so a Windows program there gets no HTTPS.
import { createServer } from "node:http";

const upstream = process.argv[2].replace(/\/?$/, "/");

const server = createServer(async (request, response) => {
  try {
    const path = (request.url ?? "/").slice(1);
    const answer = await fetch(upstream + path, { headers: { accept: request.headers.accept ?? "*/*" } });
    const body = path.endsWith(".tgz")
      ? Buffer.from(await answer.arrayBuffer())
      : (await answer.text()).replaceAll(upstream, `http://${request.headers.host}/`);
    response.writeHead(answer.status).end(body);
  } catch (error) {
    response.writeHead(502).end(String(error));
  }
});

server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  console.log(`http://127.0.0.1:${port}/`);
});
