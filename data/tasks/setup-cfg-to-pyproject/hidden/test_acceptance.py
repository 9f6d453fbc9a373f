import re
import tomllib
from pathlib import Path


def table(*keys):
    found = tomllib.loads(Path("pyproject.toml").read_text())
    for key in keys:
        found = found[key]
    return found


def requirements(texts):
    return {frozenset(re.findall(r"[<>=!~]*[\w.]+", text.replace(" ", ""))) for text in texts}


def items(value):
    return value if isinstance(value, list) else value.strip().splitlines()


def test_metadata():
    project = table("project")
    assert (project["name"], project["description"]) == ("tidetable", "Tide predictions for small harbours")
    assert project["requires-python"].replace(" ", "") == ">=3.9"
    assert "version" in project["dynamic"] and "version" not in project
    assert table("tool", "setuptools", "dynamic", "version") == {"attr": "tidetable.__version__"}


def test_dependencies():
    wanted = requirements(["click>=8.1,<9", "tzdata; sys_platform == 'win32'"])
    assert requirements(table("project", "dependencies")) == wanted
    extras = {name: requirements(texts) for name, texts in table("project", "optional-dependencies").items()}
    assert extras == {"plot": requirements(["matplotlib>=3.7"]), "test": requirements(["pytest>=7"])}


def test_scripts():
    assert table("project", "scripts") == {"tides": "tidetable.cli:main", "tides-import": "tidetable.cli:load"}


def test_packaging():
    assert table("build-system") == {"requires": ["setuptools>=68"], "build-backend": "setuptools.build_meta"}
    setuptools = table("tool", "setuptools")
    # With no packages key, setuptools discovers a src layout by itself.
    assert "packages" not in setuptools or setuptools["packages"]["find"]["where"] == ["src"]
    assert sorted(setuptools["package-data"]["tidetable"]) == ["harbours/*.csv", "py.typed"]


def test_testing():
    options = table("tool", "pytest", "ini_options")
    assert items(options["testpaths"]) == ["tests"]
    assert items(options["addopts"]) == ["--strict-markers"]
    assert items(options["markers"]) == ["slow: takes more than a second"]
