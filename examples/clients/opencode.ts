// One prompt through @opencode-ai/sdk, which finds `opencode` on PATH: node opencode.ts PROMPT
import { createOpencode, type OpencodeClient } from "@opencode-ai/sdk";

async function run(client: OpencodeClient, text: string, signal: AbortSignal): Promise<string> {
  const { data: session } = await client.session.create({ throwOnError: true });
  const path = { id: session.id };
  const parts = new Map<string, string>();
  // By default the SDK reconnects for ever, which would hide both a dead server and lost events.
  const { stream } = await client.event.subscribe({ signal, sseMaxRetryAttempts: 1 });
  for await (const event of stream) {
    if (event.type === "server.connected") {
      await client.session.promptAsync({
        path,
        body: { parts: [{ type: "text", text }] },
        throwOnError: true,
      });
    } else if (event.type === "message.part.updated") {
      const { part } = event.properties;
      if (part.sessionID === session.id && part.type === "text" && part.time) parts.set(part.id, part.text);
    } else if ((event.type as string) === "permission.asked") {
      const { id: permissionID, sessionID: id } = event.properties as { id: string; sessionID: string };
      await client.postSessionIdPermissionsPermissionId({
        path: { id, permissionID },
        body: { response: "once" },
      });
    } else if (event.type === "session.error" && event.properties.sessionID === session.id) {
      throw new Error(JSON.stringify(event.properties.error));
    } else if (event.type === "session.idle" && event.properties.sessionID === session.id) {
      return [...parts.values()].join("\n");
    }
  }
  throw new Error("the event stream ended");
}

const { client, server } = await createOpencode({ port: 0 });
const listening = new AbortController();
try {
  console.log(await run(client, process.argv[2], listening.signal));
} finally {
  listening.abort();
  server.close();
}
