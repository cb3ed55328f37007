"""A formulation as the verifier sees it: a class, the settings that the cases vary, and those that stay as given."""

from collections.abc import Collection
from dataclasses import MISSING, dataclass, fields, replace
from typing import TYPE_CHECKING, TypeAlias

from ..errors import InputError, Unsupported

if TYPE_CHECKING:
    from ..formulations.base import Formulation

GivenFormulation: TypeAlias = "type[Formulation] | Formulation | str"
Settings = dict[str, float]


class CannotJudge(Unsupported):
    """The verifier can say nothing of this solver, for or against."""


@dataclass(frozen=True)
class Family:
    """The problems of one formulation. The default is `Penalised`, whose verdict needs none of our solvers loaded."""

    kind: "type[Formulation] | None" = None
    name: str = "Penalised"
    built_in: bool = True
    learns: str = "classification"
    intercept: bool = True
    arguments: tuple[str, ...] = ("C",)  # the settings that a solver is given, in order
    varied: tuple[str, ...] = ("C",)  # those of them that the cases choose
    values: tuple[tuple[str, object], ...] = ()  # of an instance's settings, or else the class's defaults
    may_fix: bool = False  # whether a setting that the solver does not take may stay at its value

    @classmethod
    def of(cls, given: "GivenFormulation | None") -> "Family":
        """From a class, an instance, or a built-in one's name."""
        if given is None:
            return cls()
        from ..formulations.base import Formulation, is_built_in
        from ..formulations.catalogue import by_name

        given = by_name(given) if isinstance(given, str) else given
        kind = given if isinstance(given, type) else type(given)
        if not issubclass(kind, Formulation):
            raise InputError(f"formulation must be one such as sf.Budget, or its name, not {given!r:.60}")
        settings = [field for field in fields(kind) if field.init]
        values = {field.name: getattr(given, field.name, MISSING) for field in settings}
        arguments = tuple(field.name for field in settings if not field.kw_only)
        built_in = is_built_in(kind)
        varied = tuple(name for name in arguments if built_in or name == "C")
        for field in settings:
            if values[field.name] is MISSING and field.default_factory is not MISSING:
                values[field.name] = field.default_factory()
            elif values[field.name] is MISSING and field.name not in varied:
                raise InputError(f"{kind.__name__} has no default for {field.name}: give an instance, not the class")
        known = tuple((name, value) for name, value in values.items() if value is not MISSING)
        may_fix = given is not kind or not built_in
        return cls(kind, kind.__name__, built_in, kind.learns, bool(given.intercept), arguments, varied, known, may_fix)

    def is_a(self, *names: str) -> bool:
        """Whether this is one of the named built-in formulations."""
        return self.built_in and self.name in names

    def taking(self, taken: Collection[str], solver: str) -> "Family":
        """The family for a solver that takes only these settings."""
        for name in self.varied:
            if name not in taken and not (self.may_fix and name in dict(self.values)):
                raise CannotJudge(
                    f"{solver} has no parameter named {name}, which {self.name} needs. {OTHER_FORMULATION}"
                )
        arguments = tuple(name for name in self.arguments if name in taken)
        return replace(self, arguments=arguments, varied=tuple(name for name in self.varied if name in taken))

    def settings(self, **chosen: float) -> Settings:
        """Every setting: those that are varied from `chosen`, and the rest as they were given."""
        return dict(self.values) | {name: chosen[name] for name in self.varied}  # type: ignore[return-value]

    def build(self, settings: Settings) -> "Formulation":
        from ..formulations.classification.penalised import Penalised

        return (self.kind or Penalised)(**settings)


OTHER_FORMULATION = "If it solves another problem, name that as the formulation"
PENALISED = Family()
