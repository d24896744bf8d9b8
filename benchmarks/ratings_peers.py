"""Runs arena-rank or evalica in another Python environment, as arena-rank pins an older NumPy.

python -m venv peers && peers/bin/pip install arena-rank==0.1.1 evalica==0.4.2
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path

import numpy as np

ARENA_COLUMNS = ("ratings", "rating_lower", "rating_upper")


def ask(python, peer, tables, resamples=100):
    """Rate each (matches, 3) table in turn, in one new process.

    Each reply has the CPU seconds taken and, in order of agent, `elo`, `low` and `high`.
    """
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "tables.npz")
        np.savez(path, *tables)
        command = [python, "-P", __file__, peer, str(path), str(resamples)]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def _arena_rank(names, rivals, outcomes, resamples):
    import pandas as pd
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    winner = np.array(["model_b", "tie", "model_a"])[outcomes]
    frame = pd.DataFrame({"model_a": names, "model_b": rivals, "winner": winner})
    start = time.process_time()
    data = PairDataset.from_pandas(frame)
    fit = BradleyTerry(n_competitors=len(data.competitors)).compute_ratings_and_cis(data)
    columns = [np.asarray(fit[name]) for name in ARENA_COLUMNS]
    return time.process_time() - start, [c[np.argsort(fit["competitors"])] for c in columns]


def _arena_rank_compiled(names, rivals, outcomes, resamples):
    """The same figures for thousands of small tables, without its second of compiling for each."""
    agents, pairs = np.unique(np.column_stack([names, rivals]), return_inverse=True)
    start = time.process_time()
    columns = [np.asarray(column) for column in _compiled(len(agents))(pairs, outcomes / 2)]
    return time.process_time() - start, columns


@cache
def _compiled(agents):
    import jax
    from arena_rank.models.bradley_terry import BradleyTerry
    from arena_rank.utils.data_utils import PairDataset

    def rate(pairs, outcomes):
        ones = jax.numpy.ones(len(outcomes))
        data = PairDataset(list(range(agents)), pairs, outcomes, ones, ones, ones)
        fit = BradleyTerry(n_competitors=agents).compute_ratings_and_cis(data)
        return [fit[name] for name in ARENA_COLUMNS]

    return jax.jit(rate)


def _evalica(names, rivals, outcomes, resamples):
    from evalica import Winner, bootstrap, bradley_terry

    kinds = [Winner.Y, Winner.Draw, Winner.X]
    data = names.tolist(), rivals.tolist(), [kinds[outcome] for outcome in outcomes]
    start = time.process_time()
    fit = bootstrap(
        bradley_terry, *data, n_resamples=resamples, bootstrap_method="percentile", random_state=0
    )
    seconds = time.process_time() - start
    scores = (fit.result.scores, fit.low, fit.high)
    columns = [400 * np.log10(column.sort_index().to_numpy()) for column in scores]
    return seconds, [column - columns[0].mean() + 1000 for column in columns]


def main(peer, path, resamples):
    if hasattr(os, "sched_setaffinity"):  # JAX's idle threads would count as its CPU time
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    peers = {"arena-rank": _arena_rank, "compiled": _arena_rank_compiled, "evalica": _evalica}
    rate, replies = peers[peer], []
    for table in np.load(path).values():
        labels = np.array([f"agent-{i:05}" for i in range(int(table[:, :2].max()) + 1)])
        names, rivals = labels[table[:, :2].T.astype(int)]
        seconds, columns = rate(names, rivals, (2 * table[:, 2]).astype(int), int(resamples))
        lists = dict(zip(("elo", "low", "high"), (c.tolist() for c in columns), strict=True))
        replies.append({"seconds": seconds, **lists})
    print(json.dumps(replies))


if __name__ == "__main__":
    main(*sys.argv[1:])
