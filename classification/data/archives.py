"""Unpacking zip and tar archives.

Entries are written under numbers, never under their names, so none can land outside the folder.
"""

import json
import lzma
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from filelock import FileLock

from classification.data import limits
from classification.data.listing import Entry, clean_name
from classification.errors import InputError
from classification.files import file_digest, home, written
from classification.progress import SILENT, Progress

ARCHIVE_SUFFIXES = {".zip", ".tar", ".gz", ".tgz", ".bz2", ".tbz2", ".xz", ".txz"}
DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError)
UTF8_FLAG, PASSWORD_FLAG = 0x800, 0x1
CHUNK = 1 << 20  # bytes


class Member(NamedTuple):
    name: str | bytes  # bytes if the archive does not say how it is encoded
    size: int
    open: Callable[[], IO[bytes] | None] | None  # None for a link or a special file


def unpack(archive: Path, folder: Path, progress: Progress = SILENT) -> list[Entry]:
    """Fill `folder`, which is removed again if the archive is refused."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with archive.open("rb") as file:
            return _write(_members(file), folder, _position(file, progress))
    except BaseException as error:
        shutil.rmtree(folder, ignore_errors=True)
        if isinstance(error, DAMAGE) or (isinstance(error, OSError) and not error.errno):
            raise InputError(f"The archive is damaged or incomplete: {error}") from error
        raise


def unpack_cached(archive: Path, progress: Progress = SILENT) -> list[Entry]:
    """The archive's entries in the cache, which serves again for as long as it has them all."""
    folder = home() / "cache" / "archives" / file_digest(archive)
    index = folder / "index.json"
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_name(f".{folder.name}.lock")):
        with suppress(OSError, ValueError):
            listed = json.loads(index.read_bytes())
            entries = [Entry(name, str(folder / file)) for name, file in listed]
            if all(Path(entry.path).is_file() for entry in entries):
                folder.touch()
                return entries
        entries = unpack(archive, folder, progress)
        with written(index) as temporary:
            temporary.write_text(json.dumps([(e.name, Path(e.path).name) for e in entries]))
    return entries


def decode_names(names: list[str | bytes]) -> list[str]:
    """Names as their author saw them: UTF-8, else GBK as on Chinese Windows, else zip's own."""
    raw = b"/".join(name for name in names if isinstance(name, bytes))
    encoding = "utf-8" if _reads_as(raw, "utf-8") else "gbk" if _is_chinese(raw) else "cp437"
    return [name.decode(encoding) if isinstance(name, bytes) else name for name in names]


def _reads_as(raw: bytes, encoding: str) -> bool:
    return raw.decode(encoding, "ignore").encode(encoding, "ignore") == raw


def _is_chinese(raw: bytes) -> bool:
    """An accent before a letter is valid GBK too, but Chinese has two high bytes in most signs."""
    signs = [sign.encode("gbk") for sign in raw.decode("gbk", "ignore") if not sign.isascii()]
    return _reads_as(raw, "gbk") and 2 * sum(sign[-1] >= 0x80 for sign in signs) >= len(signs)


def _position(file: IO[bytes], progress: Progress) -> Callable[[], None]:
    size = file.seek(0, 2)
    return lambda: progress.update(file.tell() / size)


def _members(file: IO[bytes]) -> Iterator[Member]:
    # Tar first: one that ends with a zip among its files passes for a zip.
    file.seek(0)
    if tarfile.is_tarfile(file):
        return _tar_members(file)
    if zipfile.is_zipfile(file):
        return _zip_members(file)
    raise InputError("The file is not a complete zip or tar archive")


def _zip_members(file: IO[bytes]) -> Iterator[Member]:
    with zipfile.ZipFile(file) as archive:
        infos = [info for info in archive.infolist() if not info.filename.endswith(("/", "\\"))]
        _check_limits(len(infos), sum(info.file_size for info in infos))
        if any(info.flag_bits & PASSWORD_FLAG for info in infos):
            raise InputError("The archive has a password: pack it again without one")
        for info in infos:
            name = info.orig_filename
            yield Member(
                name if info.flag_bits & UTF8_FLAG else name.encode("cp437"),
                info.file_size,
                None if stat.S_ISLNK(info.external_attr >> 16) else partial(archive.open, info),
            )


def _tar_members(file: IO[bytes]) -> Iterator[Member]:
    file.seek(0)
    with tarfile.open(fileobj=file, encoding="utf-8") as archive:
        total = 0
        for count, info in enumerate(archive, start=1):
            target = archive.getmember(info.linkname) if _is_hard_link(archive, info) else info
            total += target.size
            _check_limits(count, total)
            if not info.isdir():
                opener = partial(archive.extractfile, target) if target.isfile() else None
                yield Member(info.name.encode(errors="surrogateescape"), target.size, opener)


def _is_hard_link(archive: tarfile.TarFile, info: tarfile.TarInfo) -> bool:
    return info.islnk() and info.linkname in archive.getnames()


def _check_limits(count: int, size: int) -> None:
    limits.ENTRIES.check(count, "The archive")
    limits.ARCHIVE_SIZE.check(size, "The unpacked archive")


def _write(members: Iterator[Member], folder: Path, report: Callable[[], None]) -> list[Entry]:
    names, outcomes = [], []
    for number, member in enumerate(members):
        path = folder / str(number)
        problem = _extract(member, path)
        names.append(member.name)
        outcomes.append(("", problem) if problem else (str(path), ""))
        report()
    return [
        Entry(clean_name(name), *outcome)
        for name, outcome in zip(decode_names(names), outcomes, strict=True)
    ]


def _extract(member: Member, path: Path) -> str:
    """Write one file, or say why not."""
    try:
        limits.FILE_SIZE.check(member.size, "the file")
        source = member.open and member.open()
        if source is None:
            return "a link or a special file"
        with source, path.open("wb") as target:
            shutil.copyfileobj(source, target, CHUNK)
    except InputError as error:
        return str(error)
    except NotImplementedError:
        return "compressed by an unusual method: pack the archive again with another tool"
    except (zipfile.BadZipFile, zlib.error) as error:
        return f"damaged in the archive: {error}"
    return ""
