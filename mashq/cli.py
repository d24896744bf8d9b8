"""The `mashq` command, which `manage.py` also runs."""

import gc
import io
import os
import sys

COMMANDS = {
    "up": "Run the site, the worker and the scheduler",
    "web": "Run the site alone, beside Celery workers",
    "play": "Play a tournament file to its end and print the standings",
    "experiment": "Repeat a match over seeded trials and varied settings",
    "train_team": "Train a team on tasks that its board never rates",
    "standings": "Print a board's leaderboard",
    "compare": "Compare an agent with a baseline, and fail a CI job if it is worse",
    "publish": "Write a board as a static site, or as one page to mail",
    "import_tasks": "Add the tasks in a file to a task set",
    "export_tasks": "Print a task set as JSON Lines",
    "import_answers": "Score and rank answers that were recorded elsewhere",
    "import_results": "Add measurements recorded elsewhere to a board",
    "export_results": "Print a board's measurements, for import_results or an audit",
    "score": "Judge the answers in a file",
    "rescore": "Score a board's stored answers with a new or a second detector",
    "review": "Draw answers for people to label, and print the detector's agreement",
    "export_labels": "Print a board's labels, or its sample as a sheet to fill in",
    "import_labels": "Add the labels in a file to a board's sample",
    "validate_detector": "Measure a detector against a file of labelled answers",
    "rotate_keys": "Encrypt the stored endpoint keys with a new secret",
    "check_endpoint": "Try an agent or a model on two sample tasks",
}
WITHOUT_DATABASE = {
    "score",
    "validate_detector",
    "check_endpoint",
    "check",
    "help",
    "migrate",
    "accept_keys",
    "loaddata",
    "makemigrations",
    "collectstatic",
}


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    command = sys.argv[1] if len(sys.argv) > 1 else "--help"
    if command in ("-h", "--help"):
        print(_usage())
    elif command == "--version":
        from importlib.metadata import version

        print(version("mashq-arena"))
    else:
        try:
            _run(command)
            sys.stdout.flush()
        except KeyboardInterrupt:
            sys.exit(130)
        except BrokenPipeError:
            # The reader, such as `head`, has enough. Python's last flush would complain again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(141)


def _run(command: str) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mashq.settings")
    # What loads here lives as long as the process, so no collection need ever look at it.
    gc.disable()
    import django
    from django.core.management import execute_from_command_line

    from mashq import database
    from roster.errors import Refused

    django.setup()
    gc.freeze()
    gc.enable()
    if command not in WITHOUT_DATABASE and not {"-h", "--help"} & set(sys.argv):
        try:
            database.prepare(migrate=command == "up")
        except Refused as error:
            sys.exit(str(error))
    execute_from_command_line(["mashq", *sys.argv[1:]])


def _usage() -> str:
    lines = [f"  {name:<18} {purpose}" for name, purpose in COMMANDS.items()]
    footer = "`mashq COMMAND --help` describes one; `mashq help` also lists Django's own."
    return "\n".join(["usage: mashq COMMAND [options]", "", *lines, "", footer])
