// Pipes, Unix sockets, TCP on loopback, and the one name that resolves.

const { resolve } = require("node:path");
const { ask, giveUp } = require("./channel.js");
const { Stream } = require("./handles.js");
const { binding, replace } = require("./internals.js");
const loop = require("./loop.js");

/** @typedef {import("./types.d.ts").Internal} Internal */
/** @typedef {import("./types.d.ts").Call} Call */
/** @typedef {{ address: string, family: string, port: number }} Address */

const LOOPBACK = /^(127\.|::1?$|0\.0\.0\.0$|::ffff:127\.)/;
const FIRST_CLIENT_PORT = 32768;
const { UV_EBADF, UV_ENOTCONN } = binding("uv");

/** @type {import("./types.d.ts").Hello} */
let hello;

/** A stream that can connect, or listen. */
class Socket extends Stream {
  /** @type {(errno: number, client?: Socket) => void} */
  onconnection = () => {};

  /** @param {Internal} request @param {Call} call */
  connectBy(request, call) {
    loop.start(call, undefined, ({ errno, value }) => {
      if (!errno && this.isClosed) ask({ call: "close", handle: value });
      else if (!errno) this.id = value;
      request.oncomplete(errno, this, request, !errno, !errno);
    });
    return 0;
  }

  /** @param {() => Socket} makeClient */
  accept(makeClient) {
    const take = (/** @type {import("./types.d.ts").Reply} */ { errno, value }) => {
      if (this.isClosed) return void (errno || ask({ call: "close", handle: value }));
      this.accept(makeClient);
      this.onconnection(errno, Object.assign(makeClient(), { id: value }));
    };
    loop.start({ call: "accept", listener: this.id }, undefined, take, this.keepsAlive);
    return 0;
  }
}

/** @param {string} path */
function socketFile(path) {
  return path.startsWith("\0") ? giveUp("uses an abstract Unix socket") : resolve(path);
}

class Pipe extends Socket {
  /** @type {string | undefined} */
  #boundTo;

  /** @param {number} fd */
  open(fd) {
    if (fd > 2 && hello.ipc === null) return UV_EBADF;
    [this.fd, this.id] = [fd, fd > 2 ? Number(hello.ipc) : fd];
    if (fd === 0 && hello.servesRequests) this.divide = require("./actors.js").deliverByRequest;
    return 0;
  }

  /** @param {string} path */
  bind(path) {
    const { errno, value } = ask({ call: "bind", path: socketFile(path) });
    if (!errno) [this.id, this.#boundTo] = [value, resolve(path)];
    return errno;
  }

  listen() {
    return this.accept(() => new Pipe());
  }

  /** @param {Internal} request @param {string} path */
  connect(request, path) {
    return this.connectBy(request, { call: "dial", path: socketFile(path) });
  }

  fchmod() {
    return 0;
  }

  /** @param {() => void} [callback] */
  close(callback) {
    if (this.#boundTo && !this.isClosed) ask({ call: "remove", path: this.#boundTo, isFolder: false });
    super.close(callback);
  }
}

/** @param {string} address @param {number} port @returns {Address} */
function onLoopback(address, port) {
  if (!LOOPBACK.test(address)) giveUp(`uses the address ${address}, and the simulator has only loopback`);
  return { address, family: address.includes(":") ? "IPv6" : "IPv4", port };
}

class TCP extends Socket {
  /** @type {Address | undefined} */
  own;
  /** @type {Address | undefined} */
  peer;

  /** @param {string} address @param {number} port */
  bind(address, port) {
    this.own = onLoopback(address, port || 0);
    return 0;
  }

  /** @param {string} address @param {number} port */
  bind6(address, port) {
    return this.bind(address, port);
  }

  listen() {
    const own = this.own ?? onLoopback("0.0.0.0", 0);
    const { errno, value } = ask({ call: "listen", port: own.port });
    if (errno) return errno;
    [this.id, this.own] = [value.listener, { ...own, port: value.port }];
    const address = { "::": "::ffff:127.0.0.1", "0.0.0.0": "127.0.0.1" }[own.address] ?? own.address;
    let clients = 0;
    return this.accept(() => {
      const peer = onLoopback(address, FIRST_CLIENT_PORT + (clients++ % 28000));
      return Object.assign(new TCP(), { own: onLoopback(address, value.port), peer });
    });
  }

  /** @param {Internal} request @param {string} address @param {number} port */
  connect(request, address, port) {
    this.peer = onLoopback(address, port);
    this.own ??= onLoopback("127.0.0.1", FIRST_CLIENT_PORT);
    return this.connectBy(request, { call: "connect", port });
  }

  /** @param {Internal} request @param {string} address @param {number} port */
  connect6(request, address, port) {
    return this.connect(request, address, port);
  }

  /** @param {object} out */
  getsockname(out) {
    return Object.assign(out, this.own) && 0;
  }

  /** @param {object} out */
  getpeername(out) {
    return this.peer ? Object.assign(out, this.peer) && 0 : UV_ENOTCONN;
  }

  /** @param {() => void} callback */
  reset(callback) {
    this.close(callback);
    return 0;
  }
}

for (const option of ["setNoDelay", "setKeepAlive", "setTypeOfService", "getTypeOfService"]) {
  replace(TCP.prototype, { [option]: () => 0 });
}

/** @param {Internal} request @param {string} name @param {number} family */
function getaddrinfo(request, name, family) {
  if (name !== "localhost") giveUp(`looks up ${name}, and the simulator has only loopback`);
  loop.later(() => request.oncomplete(0, [family === 6 ? "::1" : "127.0.0.1"]));
  return 0;
}

/** The HTTP server's list of connections is in order of address in memory, and expires them by the real clock. */
function orderConnections() {
  const { prototype } = binding("http_parser").ConnectionsList;
  const idOf = (/** @type {Internal} */ parser) => parser.socket?._handle?.id ?? 0;
  for (const name of ["all", "idle", "active"]) {
    const list = prototype[name];
    prototype[name] = function () {
      return [...list.call(this)].sort((one, other) => idOf(one) - idOf(other));
    };
  }
  prototype.expired = () => [];
}

/** @param {import("./types.d.ts").Hello} greeting */
function install(greeting) {
  hello = greeting;
  replace(binding("pipe_wrap"), { Pipe });
  replace(binding("tcp_wrap"), { TCP });
  replace(binding("cares_wrap"), { getaddrinfo });
  orderConnections();
}

module.exports = { install };
