import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { text } from "node:stream/consumers";

async function listening(server, ...place) {
  await once(server.listen(...place), "listening");
  return server;
}

const failure = async (emitter) => (await once(emitter, "error"))[0].code;

export async function tcp(see) {
  const echo = (socket) => socket.pipe(socket);
  const server = await listening(net.createServer({ allowHalfOpen: true }, echo), 0, "127.0.0.1");
  const { port } = server.address();
  see((await text(net.connect(port, "localhost").end("x".repeat(300_000)))).length);
  see(await failure(net.createServer().listen(port, "127.0.0.1")));
  await once(server.close(), "close");
  see(await failure(net.connect(port, "127.0.0.1")));
}

export async function unixSockets(see) {
  const greet = (socket) => socket.end("hello");
  const server = await listening(net.createServer(greet), "s");
  fs.chmodSync("s", 0o600);
  see(
    fs.statSync("s").isSocket(),
    await text(net.connect("s")),
    await failure(net.createServer().listen("s")),
  );
  fs.linkSync("s", "stale");
  await once(server.close(), "close");
  see(await failure(net.connect("s")), await failure(net.connect("stale")));
}

export async function httpAndFetch(see) {
  const respond = async (request, response) => {
    response.write(
      `${request.socket.remoteFamily === server.address().family} ${request.method} ${await text(request)}`,
    );
    if (request.url !== "/endless") setTimeout(() => response.end("."), 5);
  };
  const server = await listening(http.createServer(respond), 0);
  const url = `http://127.0.0.1:${server.address().port}`;
  const response = await fetch(url, { method: "POST", body: "é" });
  see(await response.text(), Math.abs(Date.parse(response.headers.get("date")) - Date.now()) < 60_000);
  see(await text((await once(http.get(url), "response"))[0]));
  const endless = await fetch(`${url}/endless`);
  server.closeAllConnections();
  see(await endless.text().catch((error) => error.message));
  await once(server.close(), "close");
}
