"""Times `mashq publish` on a seeded board, from the start of the process to its end.

python -m benchmarks.publish [--agents 45] [--tasks 100]
"""

import argparse
import os
import resource
import subprocess
import tempfile
import time
from pathlib import Path

from benchmarks.site_commands import MASHQ, ROOT


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--agents", type=int, default=45)
    parser.add_argument("--tasks", type=int, default=100, help="in each round")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as home:
        env = os.environ | {"MASHQ_HOME": home}
        seed = f"from benchmarks.site_seeding import *; seed_site({given.agents}, {given.tasks})"
        subprocess.run([*MASHQ, "shell", "-v0", "-c", seed], env=env, cwd=ROOT, check=True)
        for name, flags in {"folder": [], "single": ["--single-file"]}.items():
            folder, start, before = Path(home, name), time.perf_counter(), _cpu_seconds()
            command = [*MASHQ, "publish", "--board", "main", folder, *flags]
            subprocess.run(command, env=env, check=True, stdout=subprocess.DEVNULL)
            wall, cpu = time.perf_counter() - start, _cpu_seconds() - before
            size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
            print(f"{name}: {wall:.1f} s, {cpu:.1f} s of CPU, {size / 1e6:.1f} MB")


def _cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


if __name__ == "__main__":
    main()
