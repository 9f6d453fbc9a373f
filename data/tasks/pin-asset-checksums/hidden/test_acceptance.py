import json
import re
from pathlib import Path

RELEASES = {
    ("gridlines", "1.4.0", "gridlines-1.4.0.css"): (
        "6119855b6545db272030345d0fb8584ae3b56a7617065e734e56378645fff4ee"
    ),
    ("datefield", "2.1.3", "datefield-2.1.3.js"): (
        "4ef60a0bb3c83b126d953196b487be6917c74e27b6ab5c78a258bf0f96c9ad15"
    ),
    ("sparkline", "0.10.0", "sparkline-0.10.0.js"): (
        "a19252893e7d7052ead033053b9fcdbb0d9d14e105e4fc67c378b224bd2c23f9"
    ),
}


def lock():
    return json.loads(Path("assets.lock.json").read_text())


def pins():
    return {(asset["name"], asset["version"], asset["file"]): asset["sha256"] for asset in lock()["assets"]}


def test_entries():
    assert pins().keys() == RELEASES.keys()


def test_shape():
    assert all(re.fullmatch("[0-9a-f]{64}", digest) for digest in pins().values())


def test_digests():
    assert pins() == RELEASES


def test_enforcement():
    assert lock()["enforce"] is True
