"""A class's marks as a table, as CSV, as JSON, and as Gradescope's results.json."""

import json
from dataclasses import dataclass
from typing import TextIO

from .cases import GROUPS
from .marks import rounded_down
from .report import VerificationReport

SHOWN = ("condition", "detail", "code", "returned", "right_answer")  # of the first failure, in the CSV
DECIMALS = 4  # of a score in a file


def printable(text: str) -> str:
    """With escapes in place of control characters, which a terminal would obey, and of bytes that are not text."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)


def full_text(report: VerificationReport) -> str:
    return "\n".join(map(printable, str(report).split("\n")))


@dataclass(frozen=True)
class Gradebook:
    """Each submission's report, and the reason for skipping each other file. `points` is a full mark on Gradescope."""

    reports: dict[str, VerificationReport]
    skipped: dict[str, str]
    points: float

    def table(self) -> str:
        rows = [("file", "verdict", "score", "what is wrong")]
        for name, report in self.reports.items():
            verdict = "FAILED" if report.verdict == "failed" else report.verdict
            score = "" if report.unsupported else f"{rounded_down(report.score, 2):.2f}"
            rows.append((printable(name), verdict, score, _message(report)))
        rows += [(printable(name), "skipped", "", printable(reason)) for name, reason in self.skipped.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        unsupported = sum(bool(report.unsupported) for report in self.reports.values())
        counts = [f"{sum(map(bool, self.reports.values()))} of {len(self.reports)} passed"]
        counts += [f"{unsupported} unsupported"] * bool(unsupported)
        counts += [f"{len(self.skipped)} skipped"] * bool(self.skipped)
        return "\n".join([*lines, "", ", ".join(counts)])

    def write_csv(self, stream: TextIO) -> None:
        import pandas as pd

        from ..data.output import write_csv

        rows = []
        for name, report in self.reports.items():
            first = report.failures[0].as_dict() if report.failures else dict.fromkeys(SHOWN, "")
            groups = {group.name: rounded_down(group.score, DECIMALS) for group in report.groups}
            rows.append(_summary(name, report) | first | groups | {"detail": printable(first["detail"])})
        rows += [{"verdict": "skipped", "passed": False} | row for row in self._skipped("message")]
        names = [name for name in GROUPS if any(name in row for row in rows)]
        write_csv(pd.DataFrame(rows, columns=["file", "passed", "verdict", "score", "message", *SHOWN, *names]), stream)

    def write_json(self, stream: TextIO) -> None:
        rows = []
        for name, report in self.reports.items():
            groups = [group._asdict() for group in report.groups]
            failures = [failure.as_dict() for failure in report.failures]
            rows.append(_summary(name, report) | {"cases": report.cases, "groups": groups, "failures": failures})
        print(json.dumps({"rows": rows, "skipped": self._skipped("reason")}, indent=2), file=stream)

    def write_gradescope(self, stream: TextIO) -> None:
        """For one student, whose best file counts. Each group of cases is one of Gradescope's tests."""
        order = sorted(self.reports, key=lambda name: (-self.reports[name].score, bool(self.reports[name].unsupported)))
        best = self.reports[order[0]] if order else None
        lines = [f"{printable(order[0])}: {full_text(best)}" if best is not None else "There is no .py or .ipynb file."]
        lines += [f"Not counted: {printable(name)}, which does no better" for name in order[1:]]
        lines += [f"Skipped: {printable(name)} ({printable(reason)})" for name, reason in self.skipped.items()]
        groups = () if best is None else best.groups
        tests = [
            {
                "name": group.name,
                "score": round(self.points * group.score / len(groups), DECIMALS),
                "max_score": round(self.points / len(groups), DECIMALS),
                "status": "passed" if group.passed == group.cases else "failed",
                "output": f"{group.passed} of {group.cases} cases passed",
            }
            for group in groups
        ]
        score = 0.0 if best is None else rounded_down(self.points * best.score, DECIMALS)
        results = {"score": score, "output": "\n".join(lines), "output_format": "text", "tests": tests}
        print(json.dumps(results, indent=2), file=stream)

    def _skipped(self, key: str) -> list[dict[str, object]]:
        return [{"file": printable(name), key: printable(reason)} for name, reason in self.skipped.items()]


def _summary(name: str, report: VerificationReport) -> dict[str, object]:
    """A submission that was not judged has no score, so that it is not taken for a 0."""
    score = None if report.unsupported else rounded_down(report.score, DECIMALS)
    outcome = {"passed": report.passed, "verdict": report.verdict, "score": score, "message": _message(report)}
    return {"file": printable(name), **outcome}


def _message(report: VerificationReport) -> str:
    parts = [report.unsupported] if report.unsupported else [failure.message for failure in report.failures]
    if report.options.formulation is None and not report.family.is_a("Penalised"):
        parts.append(f"judged as {report.family.name}")
    return printable("; ".join(parts))
