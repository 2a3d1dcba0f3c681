export { binary } from "./binary.js";
export { Fakes, type Hold, installFakes, type Options } from "./fakes.js";
export { type ScenarioOptions, scenarioTests } from "./scenarios.js";
export type * from "./types.js";
