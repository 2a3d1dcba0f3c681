// The functions of Node's file binding, on the simulated disk.
//
// Each is written once, as the calls that it makes, and runs with or without waiting. It gets absolute
// paths, and a descriptor in the place of a number. A call that fails throws its errno.

const { basename, join } = require("node:path");
const { giveUp } = require("./channel.js");
const { add, descriptors } = require("./descriptors.js");
const { binding } = require("./internals.js");
const { later } = require("./loop.js");
const processFiles = require("./process-files.js");

/** @typedef {import("./types.d.ts").Internal} Internal */
/** @typedef {import("./descriptors.js").Descriptor} Descriptor */
/** @template [T=unknown] @typedef {import("./types.d.ts").Steps<T>} Steps */

const constants = binding("constants").fs;
const { O_WRONLY, O_CREAT, O_TRUNC, O_EXCL, S_IFMT, S_IFDIR, S_IFREG, S_IFIFO, S_IFCHR } = constants;
const { UV_EACCES, UV_EEXIST, UV_EINVAL, UV_EISDIR, UV_ENOENT, UV_ENOTDIR } = binding("uv");
const ALL = 2 ** 31;
const STANDARD_STREAMS = ["/dev/stdin", "/dev/stdout", "/dev/stderr"];
const NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const [uid, gid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];

/** @param {string} text @param {BufferEncoding | "buffer" | undefined} encoding */
function encoded(text, encoding) {
  return encoding === "buffer" ? Buffer.from(text) : Buffer.from(text).toString(encoding ?? "utf8");
}

/** @param {Internal} metadata @param {boolean} isBig */
function statValues({ mode, inode = 0, size = 0, links = 1, times = [0, 0, 0, 0] }, isBig) {
  const stamps = times.flatMap((/** @type {number} */ ms) => [Math.floor(ms / 1000), (ms % 1000) * 1e6]);
  const values = [1, mode, links, uid, gid, 0, 4096, inode, size, Math.ceil(size / 512), ...stamps];
  return isBig ? BigInt64Array.from(values, BigInt) : Float64Array.from(values);
}

/** @param {number} mode */
function direntType(mode) {
  const kinds = ["REG FILE", "DIR DIR", "LNK LINK", "SOCK SOCKET"].map((pair) => pair.split(" "));
  const kind = kinds.find(([format]) => constants[`S_IF${format}`] === (mode & S_IFMT));
  return constants[`UV_DIRENT_${kind?.[1] ?? "UNKNOWN"}`];
}

/** Node says -1 or null for the file's own position. @param {unknown} position */
function offsetOf(position) {
  return (typeof position === "number" || typeof position === "bigint") && position >= 0
    ? Number(position)
    : null;
}

/** @param {ArrayBufferView} view */
function bytesOf(view) {
  return Buffer.from(view.buffer, view.byteOffset, view.byteLength);
}

/** @param {string} path @param {boolean} follow @returns {Steps<Internal>} */
function* metadata(path, follow) {
  if (processFiles.isProcessFile(path)) {
    return { mode: (yield* processFiles.contents(path)) === undefined ? S_IFDIR | 0o555 : S_IFREG | 0o444 };
  }
  return (yield [{ call: "stat", path, follow }]).value;
}

/** @param {string} path @param {boolean} follow @returns {Steps<Internal>} */
function* metadataIfAny(path, follow) {
  try {
    return yield* metadata(path, follow);
  } catch (errno) {
    if (errno === UV_ENOENT || errno === UV_ENOTDIR) return undefined;
    throw errno;
  }
}

/** @param {string} path @param {number} flags @param {number} mode @returns {Steps<Descriptor>} */
function* open(path, flags, mode) {
  if (path === "/dev/null") return { path };
  if (processFiles.isProcessFile(path))
    return { path, unread: Buffer.from((yield* processFiles.contents(path)) ?? "") };
  if (STANDARD_STREAMS.includes(path)) return { path, stream: STANDARD_STREAMS.indexOf(path) };
  return { path, file: (yield [{ call: "open", path, flags, mode: mode & ~process.umask() }]).value };
}

/** The simulator changes a mode or a time by name. @param {Descriptor} descriptor @returns {Steps<string>} */
function* nameOf({ path, file }) {
  const isSame =
    (yield [{ call: "stat-file", file }]).value.inode === (yield* metadataIfAny(path, true))?.inode;
  return isSame ? path : giveUp("changes the mode or time of an open file that has lost its name");
}

/** @param {Descriptor} descriptor @returns {Steps<void>} */
function* close({ file }) {
  if (file !== undefined) yield [{ call: "close", handle: file }];
}

/** @param {Descriptor} descriptor @param {number} size @param {unknown} [position] @returns {Steps<Buffer>} */
function* read(descriptor, size, position) {
  const { file, stream, unread } = descriptor;
  if (unread) {
    descriptor.unread = unread.subarray(size);
    return unread.subarray(0, size);
  }
  if (file !== undefined) return (yield [{ call: "read-file", file, size, at: offsetOf(position) }]).bytes;
  return stream === undefined ? Buffer.alloc(0) : (yield [{ call: "read", stream, size }]).bytes;
}

/** @param {Descriptor} descriptor @param {Buffer} bytes @param {unknown} [position] @returns {Steps<number>} */
function* write({ file, stream }, bytes, position) {
  if (file !== undefined) yield [{ call: "write-file", file, at: offsetOf(position) }, bytes];
  else if (stream !== undefined) yield [{ call: "write", stream }, bytes];
  return bytes.length;
}

/**
 * @template T
 * @param {string | Descriptor} target a path is opened, and closed again
 * @param {number} flags
 * @param {number} mode
 * @param {(descriptor: Descriptor) => Steps<T>} use
 * @returns {Steps<T>}
 */
function* using(target, flags, mode, use) {
  if (typeof target !== "string") return yield* use(target);
  const descriptor = yield* open(target, flags, mode);
  try {
    return yield* use(descriptor);
  } finally {
    yield* close(descriptor);
  }
}

/** @param {Descriptor} descriptor @returns {Steps<Buffer>} */
function* readToEnd(descriptor) {
  const pieces = [yield* read(descriptor, ALL)];
  while (descriptor.stream !== undefined && pieces.at(-1)?.length) pieces.push(yield* read(descriptor, ALL));
  return Buffer.concat(pieces);
}

/** @param {string} path @returns {Steps<{ name: string, mode: number }[]>} */
function* list(path) {
  if (processFiles.isProcessFile(path)) return yield* processFiles.entries(path);
  return (yield [{ call: "list", path }]).value;
}

/** @param {string} path @param {boolean} isRecursive @returns {Steps<void>} */
function* removeTree(path, isRecursive) {
  const found = yield* metadataIfAny(path, false);
  const isFolder = (found?.mode & S_IFMT) === S_IFDIR;
  if (isFolder && !isRecursive) throw UV_EISDIR;
  if (isFolder) for (const { name } of yield* list(path)) yield* removeTree(join(path, name), true);
  if (found) yield [{ call: "remove", path, isFolder }];
}

/** Reads a folder's entries in the way of a native `DirHandle`. */
class FolderHandle {
  /** @param {{ name: string, mode: number }[]} entries */
  constructor(entries) {
    this.entries = entries;
  }

  /** @param {BufferEncoding} encoding @param {number} count @param {Internal} [request] */
  read(encoding, count, request) {
    const next = this.entries.splice(0, count);
    const result = next.length
      ? next.flatMap((it) => [encoded(it.name, encoding), direntType(it.mode)])
      : null;
    return request ? later(() => request.oncomplete(null, result)) : result;
  }

  /** @param {Internal} [request] */
  close(request) {
    if (request) later(() => request.oncomplete(null));
  }
}

/** @type {Record<string, (...args: Internal[]) => Steps>} */
const operations = {
  *access(path, mode) {
    const found = yield* metadata(path, true);
    if (mode & constants.X_OK && !(found.mode & 0o111)) throw UV_EACCES;
  },
  *existsSync(path) {
    try {
      return Boolean(yield* metadata(path, true));
    } catch {
      return false;
    }
  },
  *internalModuleStat(path) {
    const found = yield* metadataIfAny(path, true);
    return found ? Number((found.mode & S_IFMT) === S_IFDIR) : UV_ENOENT;
  },
  *stat(path, isBig, _request, mustExist) {
    const found = yield* (mustExist === false ? metadataIfAny : metadata)(path, true);
    return found && statValues(found, isBig);
  },
  *lstat(path, isBig, _request, mustExist) {
    const found = yield* (mustExist === false ? metadataIfAny : metadata)(path, false);
    return found && statValues(found, isBig);
  },
  *fstat({ file, stream }, isBig) {
    const device = { mode: (stream === undefined ? S_IFCHR : S_IFIFO) | 0o666 };
    return statValues(file === undefined ? device : (yield [{ call: "stat-file", file }]).value, isBig);
  },
  *statfs(path, isBig) {
    yield* metadata(path, true);
    const values = [0xef53, 4096, ...Array(6).fill(2 ** 24)];
    return isBig ? BigInt64Array.from(values, BigInt) : Float64Array.from(values);
  },
  *open(path, flags, mode) {
    return add(yield* open(path, flags, mode));
  },
  *close(descriptor) {
    for (const [fd, open] of descriptors) if (open === descriptor && fd > 2) descriptors.delete(fd);
    yield* close(descriptor);
  },
  *read(descriptor, buffer, offset, length, position) {
    return (yield* read(descriptor, length, position)).copy(bytesOf(buffer), offset);
  },
  *readBuffers(descriptor, /** @type {ArrayBufferView[]} */ buffers, position) {
    const room = buffers.reduce((sum, buffer) => sum + buffer.byteLength, 0);
    const bytes = yield* read(descriptor, room, position);
    return buffers.reduce((at, buffer) => at + bytes.copy(bytesOf(buffer), 0, at), 0);
  },
  *readFileUtf8(target, flags) {
    return (yield* using(target, flags, 0o666, readToEnd)).toString();
  },
  *writeBuffer(descriptor, buffer, offset, length, position) {
    const rest = bytesOf(buffer).subarray(offset ?? 0);
    return yield* write(descriptor, rest.subarray(0, length ?? rest.length), position);
  },
  *writeBuffers(descriptor, buffers, position) {
    return yield* write(descriptor, Buffer.concat(buffers.map(bytesOf)), position);
  },
  *writeString(descriptor, text, position, encoding) {
    return yield* write(
      descriptor,
      Buffer.from(text, Buffer.isEncoding(encoding) ? encoding : "utf8"),
      position,
    );
  },
  *writeFileUtf8(target, text, flags, mode) {
    yield* using(target, flags, mode, (descriptor) => write(descriptor, Buffer.from(text)));
  },
  *fsync({ file }) {
    if (file === undefined) throw UV_EINVAL;
    yield [{ call: "sync", file }];
  },
  *ftruncate({ file }, size) {
    if (file === undefined) throw UV_EINVAL;
    yield [{ call: "truncate", file, size }];
  },
  *rename(from, to) {
    yield [{ call: "rename", from, to }];
  },
  *unlink(path) {
    yield [{ call: "remove", path, isFolder: false }];
  },
  *rmdir(path) {
    yield [{ call: "remove", path, isFolder: true }];
  },
  *rmSync(path, _retries, isRecursive) {
    yield* removeTree(path, isRecursive);
  },
  *mkdir(path, mode, isRecursive) {
    return (
      (yield [{ call: "make-dir", path, mode: mode & ~process.umask(), isRecursive }]).value ?? undefined
    );
  },
  *mkdtemp(given, template, encoding) {
    for (;;) {
      const letters = Array.from({ length: 6 }, () => NAME_LETTERS[Math.floor(Math.random() * 62)]);
      const path = template.slice(0, -6) + letters.join("");
      try {
        yield [{ call: "make-dir", path, mode: 0o700, isRecursive: false }];
        return encoded(given.slice(0, -6) + letters.join(""), encoding);
      } catch (errno) {
        if (errno !== UV_EEXIST) throw errno;
      }
    }
  },
  *readdir(path, encoding, withTypes) {
    const entries = yield* list(path);
    const names = entries.map(({ name }) => encoded(name, encoding));
    return withTypes ? [names, entries.map(({ mode }) => direntType(mode))] : names;
  },
  *readdirRecursive(path, encoding, withTypes) {
    /** @type {[string[], string[], number[], number[]]} */
    const [folders, paths, types, counts] = [[""], [], [], []];
    for (const folder of folders) {
      const entries = yield* list(join(path, folder));
      counts.push(entries.length);
      for (const { name, mode } of entries) {
        paths.push(join(folder, name));
        types.push(direntType(mode));
        if ((mode & S_IFMT) === S_IFDIR) folders.push(join(folder, name));
      }
    }
    const names = paths.map((found) => encoded(withTypes ? basename(found) : found, encoding));
    return withTypes ? [names, types, counts, folders] : names;
  },
  *opendir(path) {
    return new FolderHandle(yield* list(path));
  },
  *symlink(target, path) {
    yield [{ call: "symlink", target: String(target), path }];
  },
  *link(from, to) {
    yield [{ call: "link", from, to }];
  },
  *readlink(path, encoding) {
    return encoded((yield [{ call: "read-link", path }]).value, encoding);
  },
  *realpath(path, encoding) {
    return encoded((yield [{ call: "real-path", path }]).value, encoding);
  },
  *copyFile(from, to, mode) {
    const { value: permissions, bytes } = yield [{ call: "read-whole", path: from }];
    const flags = O_WRONLY | O_CREAT | (mode & constants.COPYFILE_EXCL ? O_EXCL : O_TRUNC);
    yield* using(to, flags, permissions, function* (descriptor) {
      const { file } = descriptor;
      const found = file === undefined ? undefined : (yield [{ call: "stat-file", file }]).value;
      if (found && (found.mode & 0o7777) !== permissions) yield* operations.chmod(to, permissions);
      yield* write(descriptor, bytes);
    });
  },
  *chmod(path, mode) {
    yield [{ call: "set-mode", path, mode }];
  },
  *fchmod({ path, file }, mode) {
    if (file !== undefined) yield* operations.chmod(yield* nameOf({ path, file }), mode);
  },
  *utimes(path, _accessed, modified) {
    yield [{ call: "set-time", path, ms: Math.max(0, Math.round(modified * 1000)) }];
  },
  *futimes(descriptor, accessed, modified) {
    if (descriptor.file !== undefined)
      yield* operations.utimes(yield* nameOf(descriptor), accessed, modified);
  },
  // The simulated disk has one owner, and a link has no time of its own.
  *chown(path) {
    yield* metadata(path, false);
  },
  *fchown() {},
};
Object.assign(operations, {
  fdatasync: operations.fsync,
  lchown: operations.chown,
  lutimes: operations.chown,
  opendirSync: operations.opendir,
});

module.exports = { operations };
