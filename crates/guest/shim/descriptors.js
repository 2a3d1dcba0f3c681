// The guest's simulated file descriptors. Any other number is a real file that is open for reading.

/**
 * With none of the last three, it is the null device. `unread` is the rest of a file of `/proc`.
 * @typedef {{ path: string, file?: number, stream?: number, unread?: Buffer }} Descriptor
 */

/** Far above the real ones. */
let lastFd = 10_000;

/** @type {Map<number, Descriptor>} */
const descriptors = new Map([0, 1, 2].map((fd) => [fd, { path: `/dev/fd/${fd}`, stream: fd }]));

/** @param {Descriptor} descriptor */
function add(descriptor) {
  descriptors.set(++lastFd, descriptor);
  return lastFd;
}

module.exports = { add, descriptors };
