import re
import shutil
import subprocess
from pathlib import Path

import pytest

from classification.model_file import ModelInfo
from tests.live import inside
from tests.live.servers import PATIENCE
from tests.pictures import picture

MANUAL = Path(__file__).parents[2] / "docs" / "api.md"


@pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="needs curl and jq")
def test_the_manuals_curl_examples_work(site, image_folder, tmp_path):
    shutil.make_archive(tmp_path / "images", "zip", image_folder)
    picture("spots", 100).save(tmp_path / "photo.png")
    script = "".join(re.findall(r"```bash\n(.*?)```", MANUAL.read_text(), re.DOTALL))
    shell = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=site.env | {"URL": site.url, "TOKEN": site.call(inside.token, "programmer")},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
    )
    assert (shell.returncode, shell.stderr) == (0, "")
    for shown in ('"spots": 12', '"n_test": 9', '"label": "spots"', '"cancelled"'):
        assert shown in shell.stdout
    assert "null" not in shell.stdout
    assert ModelInfo.read(tmp_path / "parts.sightbench").threshold == 0.9
