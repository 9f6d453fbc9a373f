"""A study's raw files, downloaded or found in a folder, and checked against their digests."""

import gzip
import hashlib
import zlib
from importlib.resources import files
from pathlib import Path

from judges.errors import UserError
from judges.interop.studies.study import Files, Study

RAW_FILES = "https://raw.githubusercontent.com"
TIMEOUT = 30


def digests_of(study: Study) -> dict[str, str]:
    """The SHA-256 of each file as it is in the repository."""
    lines = files("judges.interop.studies").joinpath("digests", f"{study.name}.txt").read_text().splitlines()
    return {name: digest for digest, name in (line.split(maxsplit=1) for line in lines)}


def from_folder(study: Study, source: Path) -> Files:
    """`source` is a collection, the study's folder in one, or a checkout. Any file may be gzipped."""
    digests = digests_of(study)
    roots = (source / study.folder, source / study.upstream, source)
    found = {}
    for name, digest in digests.items():
        candidates = (root / f"{name}{suffix}" for root in roots for suffix in ("", ".gz"))
        if (path := next(filter(Path.is_file, candidates), None)) is None:
            raise UserError(f"{source}: has no {name}. {_needs(study)}")
        try:
            with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
                matches = hashlib.file_digest(file, "sha256").hexdigest() == digest
        except (OSError, EOFError, zlib.error) as error:
            raise UserError(f"{path}: {error}") from error
        if not matches:
            raise UserError(f"{path}: differs from the published file. {_needs(study)}")
        found[name] = path
    return found


def download(study: Study, mirror: str, cache: Path | None) -> Files:
    """The study's files from the cache, which is filled from `mirror` and checked against their digests."""
    import pooch

    address = f"{mirror.rstrip('/')}/{study.repository}/{study.commit}/{study.upstream}/"
    folder = (cache or pooch.os_cache("agent-judges")) / study.folder
    store = pooch.create(folder, address, registry=digests_of(study))
    try:
        return {
            name: Path(store.fetch(name, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))) for name in store.registry
        }
    except OSError as error:
        cause = f"could not download from {address} into {folder} ({type(error).__name__})"
        raise UserError(f"{cause}. {_needs(study)} Without a network, give a copy with --from FOLDER.") from error
    except ValueError as error:
        raise UserError(f"{address}: {error}") from error


def _needs(study: Study) -> str:
    return f"The study needs {study.upstream}/ of github.com/{study.repository} at commit {study.commit}."
