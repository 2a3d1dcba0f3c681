// One prompt through @opencode/client, the client of OpenCode 2, with `opencode` from PATH: node opencode2.ts PROMPT
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { createInterface } from "node:readline";
import { OpenCode, type OpenCodeClient } from "@opencode/client";

async function run(client: OpenCodeClient, text: string): Promise<string> {
  const { id: sessionID } = await client.session.create();
  const texts: string[] = [];
  for await (const event of client.event.subscribe()) {
    if (event.type === "server.connected") {
      await client.session.prompt({ sessionID, text });
    } else if (event.type === "permission.asked") {
      const { sessionID, id: requestID } = event.data;
      // It may have been settled meanwhile.
      await client.permission.reply({ sessionID, requestID, decision: "once" }).catch(console.error);
    } else if (event.type === "form.created") {
      await client.session.form.cancel({ sessionID: event.data.form.sessionID, formID: event.data.form.id });
    } else if ("sessionID" in event.data && event.data.sessionID === sessionID) {
      if (event.type === "session.text.ended") texts.push(event.data.text);
      if (event.type === "session.execution.succeeded") return texts.join("\n");
      if (event.type === "session.execution.failed") throw new Error(event.data.error.message);
      if (event.type === "session.execution.interrupted") throw new Error("the turn was interrupted");
    }
  }
  throw new Error("the event stream ended");
}

const password = randomUUID();
// With `--stdio`, the server prints its address as JSON, and ends when its input does.
const server = spawn("opencode", ["serve", "--stdio", "--port", "0"], {
  env: { ...process.env, OPENCODE_PASSWORD: password },
  stdio: ["pipe", "pipe", "inherit"],
});
try {
  const banner = await createInterface(server.stdout)[Symbol.asyncIterator]().next();
  if (banner.done) throw new Error("the server did not start");
  const headers = { authorization: `Basic ${btoa(`opencode:${password}`)}` };
  console.log(await run(OpenCode.make({ baseUrl: JSON.parse(banner.value).url, headers }), process.argv[2]));
} finally {
  server.stdin.end();
}
