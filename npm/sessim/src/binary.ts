/** The `sessim` executable: the one that `SESSIM` names, or else the one on PATH. */
export function binary(): string {
  return process.env.SESSIM ?? "sessim";
}
