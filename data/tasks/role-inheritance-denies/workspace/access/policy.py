import json
from fnmatch import fnmatchcase
from pathlib import Path


def load_roles():
    return json.loads(Path(__file__).with_name("roles.json").read_text())


def matches(patterns, action):
    return any(fnmatchcase(action, pattern) for pattern in patterns)
