import os
import re
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.mock_endpoint import MockEndpoint
from tests.support.playing import rows_of, summariser, write_tournament
from tests.support.processes import environment, eventually, fetch, free_port

CHECKOUT = Path(__file__).parents[2]
PACKAGES = {"leaderboard", "tournaments", "matches", "roster", "mashq"}


@pytest.mark.timeout(600)
@pytest.mark.skipif(not os.environ.get("CI"), reason="installs every dependency afresh")
def test_the_wheel_plays_and_serves_in_a_clean_environment(tmp_path):
    env = environment(tmp_path / "home")
    env.pop("PYTHONPATH", None)

    def output(*command):
        return subprocess.check_output(list(map(str, command)), cwd=tmp_path, env=env, text=True)

    uv = os.environ.get("UV", "uv")
    output(uv, "build", "--out-dir", "dist", CHECKOUT)
    [wheel] = (tmp_path / "dist").glob("*.whl")
    folders = {name.partition("/")[0] for name in ZipFile(wheel).namelist()}
    assert {name for name in folders if not name.endswith(".dist-info")} == PACKAGES
    output(uv, "venv", "--python", sys.executable, "venv")
    output(uv, "pip", "install", "--python", "venv", wheel)

    installed, port = tmp_path / "venv" / "bin" / "mashq", free_port()
    with MockEndpoint(summariser) as mock:
        agents = [{"name": name, "url": mock.url} for name in ("careful", "sloppy")]
        played = output(installed, "play", write_tournament(tmp_path, agents), "--format", "json")
    assert rows_of(played)["careful"]["wins"] == 2

    site = f"http://127.0.0.1:{port}"
    command = [installed, "up", "--demo", "--port", str(port)]
    with subprocess.Popen(command, cwd=tmp_path, env=env) as up:
        try:
            eventually(lambda: "SmolLM2" in (fetch(f"{site}/boards/demo/") or ""))
            files = re.findall(r'(?:src|href)="(/static/[^"]+)"', fetch(f"{site}/boards/news/"))
            assert len(files) > 3
            assert all(fetch(site + file) for file in files)
        finally:
            up.terminate()
