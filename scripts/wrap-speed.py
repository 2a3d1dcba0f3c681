"""Times 100 MiB of 1 KiB JSON lines through `sessim wrap -- cat`, against `cat` alone.

Usage: python3 scripts/wrap-speed.py target/release/sessim
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SESSIM = Path(sys.argv[1]).resolve()
MIDDLES = [
    "cat",
    "$0 wrap -- cat",
    "$0 wrap --record session.jsonl -- cat",
    "$0 wrap --faults faults.json -- cat",
]

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    line = json.dumps({"method": "item/agentMessage/delta", "params": {"delta": "word " * 192}}) + "\n"
    (folder / "stream").write_text(line * ((100 << 20) // len(line)))
    (folder / "faults.json").write_text(json.dumps({"faults": {"on": {"host": {"never": 1}}, "do": "drop"}}))
    times: dict[str, list[float]] = {middle: [] for middle in MIDDLES}
    for middle in MIDDLES * 5:
        began = time.perf_counter()
        subprocess.run(["sh", "-c", f"cat stream | {middle} | cat >/dev/null", SESSIM], cwd=folder, check=True)
        times[middle].append(time.perf_counter() - began)
        (folder / "session.jsonl").unlink(missing_ok=True)
for middle, taken in times.items():
    print(f"{min(taken):6.3f} s  {min(taken) / min(times['cat']):5.1f} times  {middle.replace('$0', 'sessim')}")
