// Notices what would reach the real machine, or its clock, behind the simulator's back.

const { createHook } = require("node:async_hooks");
const { giveUp } = require("./channel.js");
const routing = require("./file-routing.js");
const { binding, callSites, replace } = require("./internals.js");

/** @typedef {import("./types.d.ts").Internal} Internal */

/** Node's native resources that are harmless, or that the shim puts in order. Any other is an escape. */
const ALLOWED = new Set(
  `PROMISE FSREQCALLBACK FSREQPROMISE FILEHANDLE FILEHANDLECLOSEREQ DIRHANDLE ZLIB MESSAGEPORT DNSCHANNEL
   HTTPINCOMINGMESSAGE HTTPCLIENTREQUEST BLOBREADER SIGINTWATCHDOG ARGON2REQUEST CHECKPRIMEREQUEST CIPHERREQUEST
   DERIVEBITSREQUEST HASHREQUEST KEYEXPORTREQUEST KEYGENREQUEST KEYPAIRGENREQUEST PBKDF2REQUEST
   RANDOMPRIMEREQUEST SCRYPTREQUEST SIGNREQUEST VERIFYREQUEST FSEVENTWRAP STATWATCHER`.split(/\s+/),
);

/** @type {Record<string, string>} */
const MEANINGS = {
  WORKER: "starts a worker thread",
  UDPWRAP: "opens a UDP socket",
  QUERYWRAP: "asks a DNS server",
  GETNAMEINFOREQWRAP: "looks up an address's name",
  TLSWRAP: "uses TLS",
  HTTP2SESSION: "uses HTTP/2",
  JSSTREAM: "uses TLS or HTTP/2",
  ELDHISTOGRAM: "measures the event loop's real delay",
};

/** The functions of `process` that are known. A newer Node may have more. */
const PROCESS_METHODS = `hrtime hrtimeBigInt abort causeSegfault chdir umask memoryUsage constrainedMemory
  availableMemory rss cpuUsage threadCpuUsage resourceUsage _debugEnd _getActiveRequests _getActiveHandles
  getActiveResourcesInfo _kill _rawDebug cwd reallyExit uptime patchProcessObject loadEnvFile
  setEmitWarningSync resetStdioForTesting`.split(/\s+/);

/**
 * Makes an escape of each function of a binding that is not among the known ones.
 * @param {string} name
 * @param {string[]} known
 */
function refuseUnknown(name, known) {
  for (const [key, value] of Object.entries(binding(name))) {
    if (typeof value !== "function" || known.includes(key)) continue;
    const refuse = () => giveUp(`calls Node's ${name}.${key}, which sessim does not simulate`);
    replace(binding(name), { [key]: new Proxy(value, { apply: refuse, construct: refuse }) });
  }
}

/**
 * @param {string} name of a binding that this build of Node may lack
 * @param {string} key
 * @param {(args: unknown[]) => string | false} objection
 */
function guard(name, key, objection) {
  let target;
  try {
    target = binding(name);
  } catch {
    return;
  }
  if (!target[key]) return;
  const check = (/** @type {unknown[]} */ args) => {
    const what = objection(args);
    return what ? giveUp(what) : args;
  };
  target[key] = new Proxy(target[key], {
    apply: (real, self, args) => Reflect.apply(real, self, check(args)),
    construct: (real, args, subclass) => Reflect.construct(real, check(args), subclass),
  });
}

/** Node's thread for module hooks, and the one in which tsx waits for esbuild, only turn source into other source. */
function isStartingCompiler() {
  const files = callSites().map((site) => site.getFileName() ?? "");
  const isIn = (/** @type {string} */ name) => files.some((file) => file.includes(`/node_modules/${name}/`));
  return files.includes("node:internal/modules/esm/hooks") || (isIn("tsx") && isIn("esbuild"));
}

/** Node reads a package's manifest natively, and so from the real disk. */
function refuseSimulatedPackages() {
  const isSimulated = (/** @type {string} */ file) =>
    file.includes("/node_modules/") && routing.isSimulated(file) && require("node:fs").existsSync(file);
  guard(
    "modules",
    "readPackageJSON",
    ([file]) => isSimulated(`${file}`) && `loads ${file} from the simulated disk`,
  );
}

function install() {
  const { Providers } = binding("async_wrap");
  createHook({
    init(_id, type) {
      if (ALLOWED.has(type) || !(type in Providers) || (type === "WORKER" && isStartingCompiler())) return;
      giveUp(MEANINGS[type] ?? `opens a real ${type}`);
    },
  }).enable();

  refuseUnknown("process_methods", PROCESS_METHODS);
  refuseUnknown("fs", routing.KNOWN);
  refuseUnknown("fs_dir", ["opendir", "opendirSync", "DirHandle"]);
  replace(process, {
    dlopen: (/** @type {unknown} */ _, /** @type {string} */ file) =>
      giveUp(`loads the native addon ${file}`),
    _debugProcess: () => giveUp("starts a debugger"),
  });
  guard("sqlite", "DatabaseSync", ([path]) => path !== ":memory:" && "opens a database with node:sqlite");
  refuseSimulatedPackages();
  for (const exchange of [
    binding("crypto").ECDH,
    binding("crypto").DiffieHellman,
    binding("crypto").DiffieHellmanGroup,
  ]) {
    replace(exchange.prototype, {
      generateKeys: () => giveUp("generates a key, from randomness that no seed controls"),
    });
  }
  guard("wasi", "WASI", () => "uses node:wasi");
  guard("inspector", "open", () => "starts a debugger");
  guard("report", "writeReport", () => "writes a diagnostic report");
  guard("heap_utils", "triggerHeapSnapshot", () => "writes a heap snapshot");
  replace(require("node:fs"), { openAsBlob: () => giveUp("calls fs.openAsBlob") });
  replace(Atomics, { waitAsync: () => giveUp("calls Atomics.waitAsync") });
}

module.exports = { install };
