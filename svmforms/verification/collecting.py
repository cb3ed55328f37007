"""Find the submissions in a folder or a zip, as learning platforms export them, and account for every other file."""

import os
import re
import shutil
import zipfile
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path, PurePosixPath, PureWindowsPath

from ..errors import InputError

CODE = (".py", ".ipynb")
LARGEST_UNPACKED = 1_000_000_000  # bytes, of all the zips together: a large class with its data files and plots
MOST_MEMBERS = 20_000  # of all the zips together, likewise
DEEPEST_ZIP = 3  # a platform's zip of students' zips has two levels, and one more is allowed for
DEEPEST_FOLDER = 50  # in a zip: more than any project has, and few enough to walk by recursion
LITTER = ("__MACOSX", "__pycache__", "site-packages")  # folders that tools make, as are those whose names begin with .
# Canvas and Blackboard put everyone's files in one folder, each with its owner before its name.
OWNER = re.compile(r"[^_]+_(?:(?:LATE|late)_)?\d+_\d+_(?=.)|.+_attempt_\d{4}(?:-\d\d){5}_(?=.)")


@dataclass
class Collection:
    """Files by the names that the teacher knows them by, which are relative to the folder or the zip."""

    scratch: Path  # an empty folder, for whatever has to be unpacked
    code: dict[str, Path] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)  # each with its reason
    bytes_left: int = LARGEST_UNPACKED
    members_left: int = MOST_MEMBERS
    folders_made: int = 0

    def _new_folder(self) -> Path:
        self.folders_made += 1
        folder = self.scratch / str(self.folders_made)
        folder.mkdir()
        return folder

    def add_folder(self, folder: Path, prefix: str = "", depth: int = 0) -> None:
        try:
            entries = sorted(folder.iterdir())
        except OSError as error:
            self.skipped[prefix or "./"] = f"it cannot be read: {error.strerror}"
            return
        restored = self._by_owner(entries)
        for path in entries:
            name = prefix + path.name
            if path.name.startswith(".") or path.name in LITTER or os.path.isfile(path / "pyvenv.cfg"):
                self.skipped[name + "/" * path.is_dir()] = "hidden, or made by a tool"
            elif path.is_dir() and path.is_symlink():
                self.skipped[f"{name}/"] = "a link to a folder"
            elif path.is_dir():
                listed = len(self.code) + len(self.skipped)
                self.add_folder(path, f"{name}/", depth)
                if len(self.code) + len(self.skipped) == listed:
                    self.skipped[f"{name}/"] = "an empty folder"
            elif not path.is_file():
                self.skipped[name] = "not an ordinary file"
            elif path.suffix.lower() == ".zip":
                try:
                    self.add_zip(path, f"{name}/", depth)
                except InputError as error:
                    self.skipped[name] = str(error)
            elif path.suffix.lower() not in CODE:
                self.skipped[name] = "not Python or a notebook"
            elif path.name == "__init__.py":
                self.skipped[name] = "it only marks a package"
            else:
                self.code[name] = restored.get(path, path).absolute()

    def _by_owner(self, entries: list[Path]) -> dict[Path, Path]:
        """Copy the files that a platform renamed to a folder for each owner, with the names that their code uses.

        The files that have no owner, such as the teacher's data, are linked into each.
        """
        folders: dict[str, Path] = defaultdict(self._new_folder)
        copies = {}
        for path in entries:
            owner = OWNER.match(path.name)
            original = path.name[owner.end() :] if owner else "."
            if owner and not original.startswith(".") and os.path.isfile(path) and os.access(path, os.R_OK):
                student = re.sub(r"_\d+_$", "", owner[0])  # Canvas's second number is the file's own
                if not (copy := folders[student] / original).exists():
                    copies[path] = Path(shutil.copyfile(path, copy))
        unowned = [path for path in entries if not OWNER.match(path.name)]
        for folder, path in product(folders.values(), unowned):
            with suppress(FileExistsError):
                (folder / path.name).symlink_to(path.absolute())
        return copies

    def add_zip(self, path: Path, prefix: str = "", depth: int = 0) -> None:
        """Raises `InputError` if it cannot be unpacked at all."""
        if depth == DEEPEST_ZIP:
            raise InputError(f"it is a zip inside {DEEPEST_ZIP} others")
        try:
            archive = zipfile.ZipFile(path)
        except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
            raise InputError(f"{path.name} cannot be read as a zip: {error}") from None
        with archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            if size > self.bytes_left or len(members) > self.members_left:
                raise InputError(
                    f"{path.name} would unpack to {size:,} bytes in {len(members):,} files, and all the zips together "
                    f"may have {LARGEST_UNPACKED:,} in {MOST_MEMBERS:,}: unpack it yourself, if you trust it"
                )
            self.bytes_left -= size
            self.members_left -= len(members)
            folder = self._new_folder()
            for member in members:
                if reason := _unpack(archive, member, folder):
                    self.skipped[prefix + member.filename] = reason
        if not members:
            self.skipped[prefix.rstrip("/") or path.name] = "an empty zip"
        self.add_folder(folder, prefix, depth + 1)


def _unpack(archive: zipfile.ZipFile, member: zipfile.ZipInfo, folder: Path) -> str:
    """Write one member as a plain file, never a link, of at most its stated size. Gives the reason if it is not."""
    name = PurePosixPath(member.filename.replace("\\", "/"))  # as some Windows tools write them
    if name.is_absolute() or PureWindowsPath(member.filename).drive or ".." in name.parts:
        return "its path leads outside the zip"
    if len(name.parts) > DEEPEST_FOLDER:
        return f"it is over {DEEPEST_FOLDER} folders deep"
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # which alone are read in bounded memory
        return "it is compressed by an unusual method: zip it again"
    target = folder / name
    try:
        if member.filename.endswith(("/", "\\")):
            target.mkdir(parents=True, exist_ok=True)
            return ""
        target.parent.mkdir(parents=True, exist_ok=True)
        copy = target.open("xb")
    except FileExistsError:
        return "an earlier member of the zip has the same name"
    except (OSError, ValueError) as error:
        return f"it cannot be unpacked: {getattr(error, 'strerror', error)}"
    try:
        with copy, archive.open(member) as stream:
            shutil.copyfileobj(stream, copy)
    except Exception as error:  # zipfile and zlib have many: for a password, a bad checksum, a short stream
        target.unlink()
        return "it needs a password" if member.flag_bits & 1 else f"it cannot be unpacked: {error}"
    return ""


def collect(target: Path, scratch: Path) -> Collection:
    """The code in a file, a folder or a zip, and the reason for leaving out each other file."""
    collection = Collection(scratch)
    if target.is_dir():
        collection.add_folder(target)
    elif target.suffix.lower() == ".zip":
        collection.add_zip(target)
    else:
        collection.code[target.name] = target.absolute()
    return collection
