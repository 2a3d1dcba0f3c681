// Each file under scenarios/ is a test. With `{ seeds: 20 }`, each also runs under 20 other schedules.
import { scenarioTests } from "sessim";
import { test } from "vitest";

scenarioTests(test);
