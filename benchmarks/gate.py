"""How often the gate fails an agent that is identical to its baseline.

python -m benchmarks.gate
"""

from tests.support.gating import SCORES, false_alarms

TASKS, BETAS, TRIALS = (4, 20, 100, 500), (0.01, 1), 4000

if __name__ == "__main__":
    print("| Scores | " + " | ".join(f"{tasks} tasks" for tasks in TASKS) + " |")
    for scores in SCORES:
        worst = (max(false_alarms(scores, n, beta, TRIALS) for beta in BETAS) for n in TASKS)
        print(f"| {scores} | " + " | ".join(f"{share:.1%}" for share in worst) + " |")
