"""Which rows train and which test, in the outer folds and inside each of them."""

import numbers
import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from sklearn.model_selection import BaseCrossValidator, GroupKFold, PredefinedSplit, StratifiedGroupKFold, check_cv

from ..._util.arrays import Array
from ...errors import InputError

USUAL_FOLDS = 5  # as in scikit-learn
IF_UNRELATED = "If rows with one id are unrelated, drop the ids (--ignore, or reset_index)"

CrossValidation: TypeAlias = int | BaseCrossValidator | Iterable[tuple[ArrayLike, ArrayLike]] | None


class Split(NamedTuple):
    """The rows that one fold trains on, and those that it tests on."""

    train: Array
    test: Array


@dataclass(frozen=True, eq=False)
class Folds:
    """`y` and `groups` number the classes and the groups from 0. `splitter` is None if the splits were listed.

    Unless there are classes to `stratify` by, `y` holds a regression's targets.
    """

    splits: list[Split]
    splitter: BaseCrossValidator | None
    y: Array
    groups: Array | None
    stratify: bool

    @classmethod
    def of(cls, cv: CrossValidation, y: Array, groups: Array | None, stratify: bool = True) -> "Folds":
        """The folds that `cv` describes. Any that would leak a row or a group, or cannot be fitted, is refused."""
        counted = cv is None or isinstance(cv, numbers.Integral)
        try:
            if counted and groups is not None:
                splitter = (StratifiedGroupKFold if stratify else GroupKFold)(USUAL_FOLDS if cv is None else cv)
            else:
                splitter = check_cv(cv, y, classifier=stratify)
        except (ValueError, TypeError) as error:
            raise InputError(f"cv must be 2 or more folds, a splitter or a list of splits: {error}") from None
        by_group = isinstance(splitter, StratifiedGroupKFold | GroupKFold)
        if groups is not None and by_group and groups.max() + 1 < splitter.n_splits:
            raise InputError(
                f"{groups.max() + 1} groups are too few for {splitter.n_splits} folds: use fewer. {IF_UNRELATED}"
            )
        splits = _split(splitter, np.arange(len(y)), y, groups)
        if not splits:
            raise InputError("cv gives no folds")
        for number, (train, test) in enumerate(splits):
            if not len(test) or not _can_train(y[train], stratify):
                needs = "two classes" if stratify else "rows"
                lack = f"{needs} to train on" if len(test) else "test rows"
                raise InputError(f"fold {number} lacks {lack}: use fewer folds, or stratified ones")
            if np.count_nonzero(np.bincount(train, minlength=len(y))[test]):
                raise InputError(f"fold {number} tests on rows that it trains on")
            if groups is not None and np.isin(groups[test], groups[train]).any():
                raise InputError(
                    f"fold {number} has a group on both sides: use a splitter such as GroupKFold. {IF_UNRELATED}"
                )
        fixed = isinstance(cv, PredefinedSplit) or not (counted or hasattr(cv, "split"))
        return cls(splits, None if fixed else splitter, y, groups, stratify)

    def inside(self, outer: Split) -> list[Split]:
        """Folds of an outer fold's training rows.

        In a partition they are the other folds. Two outer folds then share each training set, which halves the work.
        """
        if self.splitter is None or self._is_partition():
            splits = [Split(*(rows[np.isin(rows, outer.train)] for rows in split)) for split in self.splits]
        else:
            splits = _split(self.splitter, outer.train, self.y, self.groups)
        splits = [split for split in splits if len(split.test) and _can_train(self.y[split.train], self.stratify)]
        if not splits:
            raise InputError("a fold's training rows cannot be split again, so there is no nested score")
        return splits

    def _is_partition(self) -> bool:
        n = len(self.y)
        tested = np.concatenate([split.test for split in self.splits])
        whole = all(len(train) + len(test) == n for train, test in self.splits)
        return whole and len(self.splits) > 2 and np.array_equal(np.sort(tested), np.arange(n))


def _can_train(y: Array, has_classes: bool) -> bool:
    return len(y) > 0 and (not has_classes or bool(np.count_nonzero(y != y[0])))


def _split(splitter: BaseCrossValidator, rows: Array, y: Array, groups: Array | None) -> list[Split]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The groups parameter is ignored")  # the folds are checked for that
            pairs = splitter.split(rows[:, None], y[rows], None if groups is None else groups[rows])
            return [Split(rows[train], rows[test]) for train, test in pairs]
    except (ValueError, IndexError, TypeError) as error:
        raise InputError(f"cv cannot split {len(rows)} rows: {error}") from None
