"""A program in any language as a solver. It is run with no shell, and reads and writes plain text."""

import re
import shlex
import shutil
import signal
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from .._util.arrays import Array
from ..errors import InputError
from .adapters import Adapter, Faulted, gives_alpha, vector_name
from .cases import Case
from .clock import Overdue
from .families import CannotJudge, Family, Settings
from .hinges import Fault
from .isolation import run_program

PLACEHOLDER = re.compile(r"\{(\w+)\}")
SETTING_NAMES = ("C", "budget", "nu", "epsilon")  # in braces, one of these that the formulation lacks is a slip
FILES = {"input": "input.txt", "libsvm": "input.libsvm", "output": "output.txt"}
BYTES_PER_NUMBER = 1000  # of output: room for any way of writing one, so a longer file is no answer
HEADER_BYTES = 10_000  # of output besides, as for a LIBSVM model's first lines
LONGEST_COMPLAINT = 300  # bytes from the end of what the program printed as errors


@dataclass
class Command(Adapter):
    """A command line, already split, in whose words {input}, {libsvm}, {output} and any setting are filled in."""

    words: tuple[str, ...]
    seconds: float = 0.0  # that the program last ran for, without our writing and reading of its files

    keeps_time: ClassVar[bool] = True

    @classmethod
    def of(cls, text: str, family: Family, kind: str | None) -> "Command":
        words = words_of(text)
        used = set(PLACEHOLDER.findall(text))
        if stray := sorted(used.intersection(SETTING_NAMES) - set(family.arguments)):
            raise InputError(f"the command has {{{stray[0]}}}, which is not a setting of {family.name}")
        if "input" not in used:  # LIBSVM's format has no place for the settings
            if missing := [name for name in family.varied if name not in used and not family.may_fix]:
                raise InputError(f"the command must pass on each setting of {family.name}: add {{{missing[0]}}}")
            family = family.taking(used, "the command")
        return cls(family, ("dual", "primal", "linear-dual") if kind is None else (kind,), words)

    def run(self, kind: str, matrix: Array, y: Array, settings: Settings, timeout: float) -> object:
        with tempfile.TemporaryDirectory(prefix="svmforms-") as name:
            folder = Path(name)
            for file, text in self._inputs(kind, matrix, y, settings).items():
                (folder / file).write_text(text, encoding="ascii")
            with (folder / "errors").open("w+b") as errors:
                start = time.perf_counter()
                status = run_program(self._filled(folder, settings), timeout, errors)
                self.seconds = time.perf_counter() - start
                errors.seek(max(0, errors.seek(0, 2) - LONGEST_COMPLAINT))
                complaint = " ".join(errors.read().decode(errors="replace").replace(f"{name}/", "").split())
            said = f", and said: {complaint}" if complaint else ""
            output = folder / FILES["output"]
            if status is None:
                raise Overdue
            if status < 0:
                raise Faulted(
                    Fault("crashes", "crashes", f"it was ended by a signal: {signal.strsignal(-status)}{said}")
                )
            if status > 0:
                raise Faulted(Fault("exits", "exits with an error", f"it ended with status {status}{said}"))
            if not output.is_file():
                raise Faulted(Fault("no output", "writes no output file", f"it ended with status 0{said}"))
            if output.stat().st_size > BYTES_PER_NUMBER * (matrix.size + len(y)) + HEADER_BYTES:
                raise Faulted(Fault("shape", "writes far too much", f"its output has {output.stat().st_size:,} bytes"))
            text = output.read_text(encoding="utf-8-sig", errors="replace")
            size = len(y) if gives_alpha(kind) else matrix.shape[1]
            if text.startswith("svm_type"):
                return self._from_libsvm(output, kind, y, size)
        return _from_numbers(text, vector_name(kind), size, self.family.intercept)

    def _filled(self, folder: Path, settings: Settings) -> list[str]:
        values = {name: _written(settings[name]) for name in self.family.arguments}
        values |= {name: str(folder / file) for name, file in FILES.items()}
        return [PLACEHOLDER.sub(lambda found: values.get(found[1], found[0]), word) for word in self.words]

    def _inputs(self, kind: str, matrix: Array, y: Array, settings: Settings) -> dict[str, str]:
        """The text of each file that the command names."""
        files = {}
        rows = list(zip(y.tolist(), matrix.tolist(), strict=True))
        if any("{input}" in word for word in self.words):
            lines = [[*matrix.shape, *(settings[name] for name in self.family.arguments)]]
            lines += [[label, *row] for label, row in rows]
            files[FILES["input"]] = "".join(" ".join(map(_written, line)) + "\n" for line in lines)
        if any("{libsvm}" in word for word in self.words):
            text = ""
            for number, (label, row) in enumerate(rows, 1):
                entries = enumerate([number, *row]) if kind == "dual" else enumerate(row, 1)
                text += (
                    " ".join([_written(label), *(f"{column}:{_written(value)}" for column, value in entries)]) + "\n"
                )
            files[FILES["libsvm"]] = text
        return files

    def _from_libsvm(self, file: Path, kind: str, y: Array, size: int) -> tuple[Array, float]:
        """A LIBSVM model: α from a precomputed kernel's row numbers, or w from a linear kernel's support vectors."""
        from ..data.model_files import KernelModel, read_model

        unreadable = "writes a LIBSVM model that cannot be read"
        try:
            model = read_model(file)
        except InputError as error:
            raise Faulted(Fault("shape", unreadable, str(error).removeprefix(f"{file}: "))) from None
        assert isinstance(model, KernelModel)
        kernel = model.kernel
        if kernel not in ("linear", "precomputed"):
            raise CannotJudge(f"the LIBSVM model's kernel is {kernel}: choose -t 4 (precomputed) or -t 0 (linear)")
        if kind != {"precomputed": "dual", "linear": "primal"}[kernel]:
            raise Faulted(Fault("shape", f"writes a model with a {kernel} kernel", f'that is not of the kind "{kind}"'))
        sign = -1 if (model.labels[:1] < 0).any() else 1  # f is positive for the first label
        coef = sign * model.coef[0]
        vector = np.zeros(size)
        try:
            if kind == "dual" and len(coef):
                vector[(model.vectors @ np.ones(1)).astype(int) - 1] = coef  # the one column, be it sparse or dense
            elif len(coef):
                vector[: model.vectors.shape[1]] = model.vectors.T @ coef
        except (ValueError, IndexError):
            raise Faulted(Fault("shape", unreadable, "its support vectors are not of this problem")) from None
        b = -sign * float(model.rho[0])
        return vector * y if kind == "dual" and self.family.learns == "classification" else vector, b

    def code(self, kind: str, case: Case, seed: int | None) -> str:
        """A shell script."""
        files = self._inputs(kind, case.K if kind == "dual" else case.X, case.y, case.settings)
        written = "".join(f"printf '%s\\n' {shlex.join(text.splitlines())} > {file}\n" for file, text in files.items())
        return written + shlex.join(self._filled(Path(), case.settings))


def words_of(text: str) -> tuple[str, ...]:
    """A command's words, if it can be run and names its files."""
    try:
        words = tuple(shlex.split(text))
    except ValueError as error:
        raise InputError(f"the command cannot be split into words: {error}") from None
    used = set(PLACEHOLDER.findall(text))
    if "output" not in used or not used & {"input", "libsvm"}:
        raise InputError('a command needs {input} or {libsvm}, and {output}, as in "./solver {input} {output}"')
    if shell := sorted({"<", ">", ">>", "|", "&&", ";"}.intersection(words)):
        raise InputError(f"the command is run with no shell, so {shell[0]} means nothing: put it in a script")
    if shutil.which(words[0]) is None:
        raise InputError(f"there is no program {words[0]} that can be run. One in this folder needs ./ before it")
    return words


def _written(value: object) -> str:
    """With every digit, and a whole number without a point, so that `%d` reads a label."""
    return str(value).removesuffix(".0")


def _from_numbers(text: str, name: str, size: int, intercept: bool) -> tuple[Array, float]:
    """The vector and then b, between spaces, line ends or commas."""
    numbers = []
    for word in text.replace(",", " ").split():
        try:
            numbers.append(float(word))
        except ValueError:
            raise Faulted(Fault("shape", "writes something other than numbers", f"it writes {word!r:.40}")) from None
    if len(numbers) == size and not intercept:
        numbers.append(0.0)
    if len(numbers) != size + 1:
        detail = f"it writes {len(numbers)}, and should write {size} for {name} and then b"
        detail += ". A comma separates two numbers, and is not a decimal point" if "," in text else ""
        raise Faulted(Fault("shape", "writes the wrong count of numbers", detail))
    return np.array(numbers[:-1]), numbers[-1]
