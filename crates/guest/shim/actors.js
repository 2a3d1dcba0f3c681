// Tells which of a scenario's requests the running code serves, so that a hold can name it.

const { AsyncLocalStorage } = require("node:async_hooks");
const { state } = require("./channel.js");

/** How the harness starts a request. */
const REQUEST = /^\{"id":("(?:[^"\\]|\\.)*"),"method"/;
const HEAD_SIZE_MAX = 1024;

/** @type {AsyncLocalStorage<string | undefined>} */
const actors = new AsyncLocalStorage();
let head = Buffer.alloc(0);

/**
 * Delivers what was read from stdin, with the end of each request on behalf of that request.
 * @param {Buffer} bytes
 * @param {(piece: Buffer) => void} deliver
 */
function deliverByRequest(bytes, deliver) {
  state.actor = () => actors.getStore();
  for (let at = 0; at < bytes.length; ) {
    const newline = bytes.indexOf("\n", at);
    const piece = bytes.subarray(at, newline < 0 ? bytes.length : newline + 1);
    head = Buffer.concat([head, piece.subarray(0, HEAD_SIZE_MAX - head.length)]);
    const id = newline < 0 ? undefined : REQUEST.exec(head.toString())?.[1];
    if (newline >= 0) head = Buffer.alloc(0);
    at += piece.length;
    actors.run(id && JSON.parse(id), () => deliver(piece));
  }
}

module.exports = { deliverByRequest };
