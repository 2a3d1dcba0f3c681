// The way in to Node's private parts, which `--expose-internals` opens.

/** @typedef {import("./types.d.ts").Internal} Internal */

/** @type {(name: string) => Internal} */
const internal = (name) => require(`internal/${name}`);

/**
 * Does something that Node would warn the user of.
 * @template T
 * @param {() => T} work
 */
function quietly(work) {
  const { emitWarning } = process;
  process.emitWarning = () => {};
  const result = work();
  process.emitWarning = emitWarning;
  return result;
}

/** @type {(name: string) => Internal} */
const binding = quietly(() => internal("test/binding")).internalBinding;
// Loading it leaves these behind.
for (const name of ["internalBinding", "primordials"]) Reflect.deleteProperty(globalThis, name);

/**
 * Sets properties, also those that are read-only.
 * @param {Internal} target
 * @param {Record<string, unknown>} values
 */
function replace(target, values) {
  for (const [key, value] of Object.entries(values)) {
    const enumerable = Object.getOwnPropertyDescriptor(target, key)?.enumerable ?? true;
    Object.defineProperty(target, key, { value, enumerable, writable: true, configurable: true });
  }
}

/** @returns {NodeJS.CallSite[]} */
function callSites() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, {
    prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites,
  });
  Error.stackTraceLimit = 60;
  const sites = /** @type {Internal} */ (new Error().stack);
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

module.exports = { binding, callSites, internal, quietly, replace };
