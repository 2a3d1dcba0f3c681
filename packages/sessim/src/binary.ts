import { createRequire } from "node:module";

/** The optional dependency that holds the executable for this machine. */
export const PLATFORM_PACKAGE = `sessim-${process.platform}-${process.arch}`;

export function packaged(): string | undefined {
  try {
    return createRequire(import.meta.url).resolve(`${PLATFORM_PACKAGE}/sessim`);
  } catch {
    return undefined;
  }
}

/** The `sessim` executable: the one that `SESSIM` names, or else the packaged one, or else the one on PATH. */
export function binary(): string {
  return process.env.SESSIM || (packaged() ?? "sessim");
}
