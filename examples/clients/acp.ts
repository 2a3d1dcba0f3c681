// One prompt through @agentclientprotocol/sdk: node acp.ts PROMPT AGENT [ARGUMENT…]
// The SDK leaves the process to its caller, so this file starts and stops it in the plainest way.
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import * as acp from "@agentclientprotocol/sdk";

const [prompt, command, ...args] = process.argv.slice(2);
const agent = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
try {
  const reply = await acp
    .client({ name: "example" })
    .onRequest("session/request_permission", ({ params }) => ({
      outcome: { outcome: "selected", optionId: params.options[0].optionId },
    }))
    .connectWith(
      acp.ndJsonStream(Writable.toWeb(agent.stdin), Readable.toWeb(agent.stdout) as ReadableStream),
      async (context) => {
        await context.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION });
        const session = await context.buildSession(process.cwd()).start();
        const [{ stopReason }, text] = await Promise.all([session.prompt(prompt), session.readText()]);
        if (stopReason !== "end_turn") throw new Error(`the turn ended with ${stopReason}`);
        return text;
      },
    );
  console.log(reply);
} finally {
  agent.stdin.end();
  if (!process.env.AGENT_STOPS_ITSELF) agent.kill();
}
