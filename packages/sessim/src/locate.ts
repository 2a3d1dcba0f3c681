// Prints the executable's path for bin/sessim. That is on PATH itself, so PATH is no fallback here.

import { PLATFORM_PACKAGE, packaged } from "./binary.js";

const path = packaged();
if (path) {
  console.log(path);
} else {
  console.error(
    `error: the package ${PLATFORM_PACKAGE} is not installed. It is an optional dependency of sessim, ` +
      "so install without --omit=optional. If this platform has none, install sessim with cargo.",
  );
  process.exitCode = 1;
}
