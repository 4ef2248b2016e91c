"""The day as of which each of a project's packages is chosen."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta

from engine.model.plan import Framework

_DAYS_LATER = (0, 180, 365, 730, 1460)
_FRAMEWORK_OUTLIVED = timedelta(days=365)


def own_day(project_day: str, framework: Framework, python: str) -> date | None:
    """Not long after a pinned framework, which later packages refuse, and not before its Python."""
    if not project_day:
        project_day = date.max.isoformat()
    day = date.fromisoformat(project_day)
    if framework.released:
        day = min(day, date.fromisoformat(framework.released) + _FRAMEWORK_OUTLIVED)
    return None if day == date.max else max(day, first_wheels(python))


def first_wheels(python: str) -> date:
    return date(2012 + int(python.split(".")[1]), 3, 1)  # 3.N comes in October of 2011 + N


@dataclass
class Days:
    """None stands for any time."""

    usual: date | None
    fixed: dict[str, date | None] = field(default_factory=dict)
    later: dict[str, int] = field(default_factory=dict)  # how often each was put off

    def of(self, name: str) -> date | None:
        day, steps = self.fixed.get(name, self.usual), self.later.get(name, 0)
        return day + timedelta(_DAYS_LATER[steps]) if day and steps < len(_DAYS_LATER) else None

    def postpone(self, names: Iterable[str]) -> bool:
        dated = [name for name in names if self.of(name)]
        self.later |= {name: self.later.get(name, 0) + 1 for name in dated}
        return bool(dated)

    def is_spent(self, name: str) -> bool:
        return self.later.get(name) == len(_DAYS_LATER)

    def options(self) -> list[str]:
        """For uv."""
        days = {name: self.of(name) for name in (*self.fixed, *self.later)}
        own = (f"--exclude-newer-package={name}={day or 'false'}" for name, day in days.items())
        return [f"--exclude-newer={self.usual}", *own] if self.usual else []
