#!/usr/bin/env python3
"""Runs generated cases on a fake and on its real provider, and compares messages, order, errors and exit status.

Both run with only loopback to talk to and a throwaway HOME. The real provider asks sessim's model server.
The exit status is 1 for a difference that differential/NAME.toml does not allow, and for an exception there
that a whole run does not need.
"""

import argparse
import hashlib
import json
import shlex
import shutil
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from differential import by_checks
from differential.cases import Draw, Provider, provider_named
from differential.compare import Comparison, Difference
from differential.exceptions import Exceptions
from differential.side import Entry, fresh_side, isolate
from targets import Json, Target, target

WHOLE_RUN = "0..200"
# On a busy machine a real provider's own tasks race. The fake need show only one of the outcomes.
TRIES = 3


@dataclass
class Runner:
    provider: Provider
    real: Target
    options: argparse.Namespace

    def play(self, case: Json, *, is_fake: bool) -> list[Entry]:
        with fresh_side(self.options.sessim) as side:
            script, is_served = side.root / "script.json", not is_fake or case.get("served", False)
            side.write(script, case["script"] | ({} if is_served else case.get("stand-in", {})))
            if is_served:
                side.serve_model(script)
            if is_fake:
                side.install_stand_in(self.provider.STAND_IN, None if is_served else script)
            else:
                side.program = self.real.command(self.options.providers.resolve())[0]
            self.provider.play(case, side)
        return side.entries

    def real_entries(self, case: Json, *, again: bool) -> list[Entry]:
        key = hashlib.sha256(json.dumps([self.real.package(), self.provider.REVISION, case]).encode()).hexdigest()
        file = self.options.cache and self.options.cache / self.real.name / f"{key[:20]}.json"
        if file and file.exists() and not again:
            return [Entry(*each) for each in json.loads(file.read_text())]
        entries = self.play(case, is_fake=False)
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            file.with_suffix(".part").write_text(json.dumps(entries))
            file.with_suffix(".part").rename(file)
        return entries

    def differences(self, seed: int, *, again: bool) -> list[Difference]:
        case = self.provider.generate(Draw(seed))
        sides = {"real": self.real_entries(case, again=again)}
        if not self.options.real_only:
            sides["fake"] = self.play(case, is_fake=True)
        views = {name: self.provider.view(case, entries) for name, entries in sides.items()}
        if self.options.show:
            print(f"seed {seed}: {json.dumps(case)}")
            for name, view in views.items():
                for channel, kind, value in view:
                    print(f"{name} | {channel} | {kind} | {json.dumps(value, ensure_ascii=False)}")
        # Two sides that both hang, or both say nothing, have not been shown to agree.
        silences = [value for channel, value in sides["real"] if channel == "silence"] if views["real"] else ["nothing"]
        found = [Difference("the case does not finish on the real provider", detail) for detail in silences]
        return [*found, *Comparison(self.provider.IDS).transcripts(views.get("fake", views["real"]), views["real"])]

    def compare(self, exceptions: Exceptions) -> bool:
        seeds, found = seeds_in(self.options.seeds), defaultdict[str, dict[int, str]](dict)
        for seed in seeds:
            for tried in range(1 if self.options.show else TRIES):
                differences = self.differences(seed, again=self.options.again or tried > 0)
                if not (refused := [each for each in differences if not exceptions.allow(each[0])]):
                    break
            for summary, detail in refused:
                found[summary].setdefault(seed, detail)
        for summary, details in found.items():
            seed, detail = next(iter(details.items()))
            print(f"{summary}\n  in {len(details)} of the cases, first with seed {seed}, {detail}")
        failed = sorted({seed for details in found.values() for seed in details})
        verb = "were recorded" if self.options.real_only else "agree"
        print(f"{len(seeds) - len(failed)} of {len(seeds)} cases {verb}")
        if failed:
            print(f"The others have the seeds {','.join(map(str, failed))}. To see the first again:")
            print(f"  {shlex.join([*sys.argv, f'--seeds={failed[0]}', '--show'])}")
        return not failed


def seeds_in(text: str) -> list[int]:
    spans = ([int(bound) for bound in part.split("..")] for part in text.split(","))
    return [seed for span in spans for seed in (range(*span) if len(span) == 2 else span)]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("providers", type=Path, help="the folder that tools/scripts/install-providers filled")
    parser.add_argument("name", help="the real provider, as tools/scripts/targets.py names it")
    parser.add_argument("--sessim", default="sessim")
    parser.add_argument("--seeds", default=WHOLE_RUN, help=f"such as 7,10..20, without 20 (default: {WHOLE_RUN})")
    parser.add_argument("--cache", type=Path, help="keep what the real provider did in this folder, and reuse it")
    parser.add_argument("--again", action="store_true", help="run the real provider even where the cache has it")
    parser.add_argument("--real-only", action="store_true", help="only fill the cache")
    parser.add_argument("--show", action="store_true", help="print each case and both transcripts")
    options = parser.parse_args()
    options.sessim = str(Path(shutil.which(options.sessim) or parser.error(f"no {options.sessim}")).resolve())
    if not seeds_in(options.seeds):
        parser.error(f"{options.seeds} holds no seed")
    return options


def main() -> None:
    options = parse_options()
    real, exceptions = target(options.name), Exceptions(options.name)
    if provider := provider_named(options.name):
        isolate()
        agrees = Runner(provider, real, options).compare(exceptions)
    else:
        report = real.report(options.sessim, options.providers, options.cache, again=options.again)
        found = [each for each in by_checks.compare(real, report, options.sessim) if not exceptions.allow(each)]
        print("\n".join(found) or "The checks' exchanges agree")
        agrees = not found
    unused = exceptions.unused if options.seeds == WHOLE_RUN and not options.real_only else []
    for pattern in unused:
        print(f"{exceptions.file}: no difference needs `{pattern}`")
    sys.exit(0 if agrees and not unused else 1)


if __name__ == "__main__":
    main()
