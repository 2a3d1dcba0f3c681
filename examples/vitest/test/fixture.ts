import { type Fakes, installFakes, type Script } from "sessim";
import { onTestFinished } from "vitest";

export async function fakesFor(script: Script | string): Promise<Fakes> {
  const fakes = await installFakes({ script });
  onTestFinished(() => fakes.close());
  return fakes;
}
