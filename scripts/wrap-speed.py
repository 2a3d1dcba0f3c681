"""Times 100 MiB of 1 KiB JSON lines through `sessim wrap -- cat`, against `cat` alone.

Three `cat`s, and two `tee`s around one, move as many bytes as `wrap` must with faults, and to record.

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
    "cat | cat | cat",
    "$0 wrap --faults none-match.json -- cat",
    "$0 wrap --faults all-match.json -- cat",
    "tee -a session.jsonl | cat | tee -a session.jsonl",
    "$0 wrap --record session.jsonl -- cat",
]

with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    line = json.dumps({"method": "item/agentMessage/delta", "params": {"delta": "word " * 192}}) + "\n"
    (folder / "stream").write_text(line * ((100 << 20) // len(line)))
    for file, method in [("none-match.json", "turn/completed"), ("all-match.json", "item/agentMessage/delta")]:
        rule = {"on": {"provider": {"method": method}}, "chance": 0, "do": "drop"}
        (folder / file).write_text(json.dumps({"faults": rule}))
    times: dict[str, list[float]] = {middle: [] for middle in MIDDLES}
    for middle in MIDDLES * 5:
        began = time.perf_counter()
        subprocess.run(["sh", "-c", f"cat stream | {middle} | cat >/dev/null", SESSIM], cwd=folder, check=True)
        times[middle].append(time.perf_counter() - began)
        (folder / "session.jsonl").unlink(missing_ok=True)
for middle, taken in times.items():
    print(f"{min(taken):6.3f} s  {min(taken) / min(times['cat']):5.1f} times  {middle.replace('$0', 'sessim')}")
