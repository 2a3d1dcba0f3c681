import { copyFile, mkdtemp, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CodexSession } from "./codex.ts";

/** Runs one prompt on a private copy of the shared login, and keeps the login if Codex renewed it. */
export async function runInSandbox(
  env: NodeJS.ProcessEnv,
  login: string,
  sandbox: string,
  prompt: string,
): Promise<string> {
  const copy = join(sandbox, "auth.json");
  await copyFile(login, copy);
  const session = await CodexSession.open({ ...env, CODEX_HOME: sandbox });
  try {
    return await session.prompt(prompt);
  } finally {
    await session.close();
    await copyBackIfNewer(copy, login);
  }
}

async function copyBackIfNewer(copy: string, login: string): Promise<void> {
  const [ours, shared] = await Promise.all([readFile(copy, "utf8"), readFile(login, "utf8")]);
  const refreshed = (text: string): number => Date.parse(JSON.parse(text).last_refresh);
  if (refreshed(ours) > refreshed(shared)) {
    const staging = await mkdtemp(`${login}.`);
    await writeFile(join(staging, "login"), ours, { mode: 0o600 });
    await rename(join(staging, "login"), login);
    await rm(staging, { recursive: true });
  }
}
