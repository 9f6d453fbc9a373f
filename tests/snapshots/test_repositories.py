import pytest

from judges.errors import UserError
from judges.snapshots import (
    MemoryStore,
    PatchError,
    apply_patch,
    commit_files,
    diff,
    load_snapshot,
    repository_snapshot,
    restore,
    snapshot_blobs,
    take_snapshot,
)
from tests.snapshots.helpers import AUTHOR, files, sh

HISTORY = rf"""
git init -q . && {AUTHOR}
echo earlier > gone && git add . && git commit -qm first && git rm -q gone
mkdir -p src/deep && seq 40 > src/deep/numbers && seq 30000 > large && : > empty && cp large twin
printf 'a\r\nb\r\n' > windows && printf '\0\1\2' > binary && echo x > 'café and space' && ln -s src/deep link
echo 'echo hi' > run && chmod +x run && git add . && echo '* text=auto eol=crlf' > .gitattributes
git add .gitattributes && git update-index --add --cacheinfo 160000,{"1" * 40},module && mkdir module
git commit -qm base && git tag base
echo solution > src/later && git add src/later && git commit -qm later
"""


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    sh(folder, HISTORY)
    return folder


def test_the_workspace_is_a_repository_of_that_commit_alone(repository, store, folder):
    digest = repository_snapshot(repository, "base", store).digest
    moved = MemoryStore()
    for blob in snapshot_blobs(digest, store):
        moved.put(store.get(blob))
    restore(load_snapshot(digest, moved), moved, folder)
    assert sh(folder, "git diff-files; git diff-index HEAD") == ""
    assert sh(folder, "git fsck --full 2>&1; git verify-pack .git/objects/pack/*.idx; git status --porcelain") == ""
    assert sh(folder, "git log --all --format=%H") == sh(repository, "git rev-parse base")
    held = sh(folder, "git cat-file --batch-all-objects --batch-check='%(objectname)'").split()
    assert set(held) == set(sh(repository, "git rev-list --objects --no-object-names --no-walk base").split())
    sh(folder, "echo 41 >> src/deep/numbers")
    assert "+41" in sh(folder, "git diff")
    assert sh(folder, "git stash -q; git diff; git stash pop -q; git commit -qam more; git gc -q; git status -s") == ""


def test_the_digest_is_the_same_for_every_clone(repository, store, tmp_path):
    sh(tmp_path, f"git clone -q --bare --no-local {repository} bare")
    assert repository_snapshot(tmp_path / "bare", "base", store) == repository_snapshot(repository, "base", store)


def test_a_second_commit_stores_only_what_differs(repository, store):
    repository_snapshot(repository, "base", store)
    size = sum(map(len, store.blobs.values()))
    repository_snapshot(repository, "HEAD", store)
    assert sum(map(len, store.blobs.values())) - size < size / 10


def test_looking_with_git_leaves_the_digest_and_using_it_stores_little(repository, store, folder):
    start = restore(repository_snapshot(repository, "base", store), store, folder)
    size = sum(map(len, store.blobs.values()))
    sh(folder, "git status; git diff; git log")
    assert take_snapshot(folder, store, previous=start) == start
    sh(folder, "cp large third; git add -A; git commit -qm copy; git gc -q; rm third")
    assert diff(start, take_snapshot(folder, store, previous=start), store) == ""
    assert sum(map(len, store.blobs.values())) - size < size / 5


@pytest.mark.parametrize(("where", "commit", "cause"), [(".", "0" * 40, "has no commit"), ("../none", "HEAD", "none")])
def test_what_is_not_there_is_named(repository, store, where, commit, cause):
    with pytest.raises(UserError, match=cause):
        repository_snapshot(repository / where, commit, store)


@pytest.mark.parametrize("options", ["", "--no-prefix", "--no-renames", "-C -C"])
@pytest.mark.parametrize(
    "change",
    [
        "sed -i s/^20/twenty/ src/deep/numbers; printf 'c\\r\\n' >> windows; echo y >> café*",
        "mkdir new; : > new/empty; printf text > new/unended; printf '\\0\\3' > binary; rm empty; chmod -x run",
        "git mv src/deep/numbers moved; echo 41 >> moved; rm -r src link; echo file > link; ln -s run src",
        "rm run; mkdir run; cp large run/copy",
    ],
)
def test_a_patch_gives_what_the_change_gave(repository, store, folder, change, options):
    start = restore(repository_snapshot(repository, "base", store), store, folder)
    patch = sh(folder, f"{change}; git add -A; git diff --cached --binary {options}; git commit -qm change")
    patched = apply_patch(commit_files(repository, "base", store), patch, store)
    assert patched.tree == commit_files(folder, "HEAD", store).digest != start.tree


PATCH = "--- a/src/a\n+++ b/src/a\n@@ -1,2 +1,2 @@\n one\n-two\n+three\n"


@pytest.mark.parametrize(
    "patch",
    [
        PATCH.rstrip(),
        PATCH.replace("\n", "\r\n"),
        "\ufeff" + PATCH,
        f"Here is my change:\n```diff\n{PATCH}```\n",
        PATCH.replace("-1,2 +1,2", "-1,5 +1,7") + "```\n",
        PATCH.replace("-1,2 +1,2", "-1,2 +1,1") + "```\n",
        PATCH.replace("-1,2 +1,2", "-1 +1"),
        f"Subject: [PATCH] Count on\n\n---\n src/a | 2 +-\n\n{PATCH}-- \n2.39.5\n\n",
        PATCH.replace("+1,2", "+9,2").replace(" a/", " ").replace(" b/", " "),
    ],
)
def test_a_patch_as_agents_write_it(store, patch):
    patched = apply_patch(files(store, {"src/a": "one\ntwo\n", "src/b": ""}), patch, store)
    assert patched.tree == files(store, {"src/a": "one\nthree\n", "src/b": ""}).digest
    assert patched.times.ranks == {"src/a": 1}


@pytest.mark.parametrize(
    ("patch", "cause"),
    [
        (PATCH.replace("two", "other"), "src/a:1"),
        (PATCH.replace("src/a", "src/c"), "src/c"),
        ("--- /dev/null\n+++ b/src/a\n@@ -0,0 +1 @@\n+x\n", "already exists"),
        ("--- /dev/null\n+++ b/../outside\n@@ -0,0 +1 @@\n+x\n", "invalid path"),
        ("--- /dev/null\n+++ b/.git/config\n@@ -0,0 +1 @@\n+x\n", "invalid path"),
        ("--- /dev/null\n+++ b/cut\n@@ -0,0 +1,9 @@\n+x\n", "corrupt patch"),
        ("I could not solve it.", "No valid patches"),
    ],
)
def test_a_patch_that_does_not_apply_says_why(store, patch, cause):
    with pytest.raises(PatchError, match=cause):
        apply_patch(files(store, {"src/a": "one\ntwo\n"}), patch, store)


def test_a_patch_that_was_stripped_of_its_blank_context_applies(store):
    patch = PATCH.replace("-1,2 +1,2", "-1,4 +1,4").strip()
    patched = apply_patch(files(store, {"src/a": "one\ntwo\n\n\nend\n"}), patch, store)
    assert patched.tree == files(store, {"src/a": "one\nthree\n\n\nend\n"}).digest


def test_an_empty_patch_changes_nothing(store):
    assert apply_patch(files(store, {"a": "1"}), b"\n", store) == files(store, {"a": "1"})
