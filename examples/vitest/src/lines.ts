/** The longest message that this host accepts, in bytes. */
export const FRAME_LIMIT = 4 << 20;

/** Whole lines, however the reads fall. Only the byte 0x0A ends one. */
export async function* lines(reads: AsyncIterable<Uint8Array>): AsyncGenerator<string> {
  let pending = Buffer.alloc(0);
  for await (const read of reads) {
    pending = Buffer.concat([pending, read]);
    for (let end = pending.indexOf(10); end >= 0 && end < FRAME_LIMIT; end = pending.indexOf(10)) {
      yield pending.subarray(0, end).toString();
      pending = pending.subarray(end + 1);
    }
    if (pending.length >= FRAME_LIMIT) throw new Error("a message is over the frame limit");
  }
}
