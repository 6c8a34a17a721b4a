"""One step of a build on executors: data goes from task to task, and reports to the driver."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from foretype.errors import ForetypeError

type Sending[Report] = Generator[tuple[int, Any], None, Report]
"""Yields each item with the number of the next stage's task that gets it, and returns a report."""


@dataclass(frozen=True)
class Stage:
    items: Any
    """An RDD with a partition for each task, and perhaps one more, of reports."""
    tasks: int

    @classmethod
    def of(cls, spark: Any, items: Sequence[Any]) -> Self:
        """A task for each item, and one even if there is none."""
        tasks = len(items) or 1
        return cls(spark.parallelize(items, tasks), tasks)

    def run[Report](
        self, task: Callable[[int, Iterator[Any]], Sending[Report]], next_tasks: int
    ) -> tuple[Stage, list[Report]]:
        """Reports go through the same shuffle as the data, so that nothing is computed twice."""
        tasks = self.tasks

        def send(number: int, items: Iterator[Any]) -> Iterable[tuple[int, Any]]:
            if number < tasks:
                try:
                    report: Report | str = yield from task(number, items)
                except (ForetypeError, OSError) as error:
                    report = str(error)  # raised, it would be retried and buried in a Java trace
                yield next_tasks, (number, report)

        shuffled = self.items.mapPartitionsWithIndex(send).partitionBy(next_tasks + 1, int).values()
        numbered = dict(self.items.context.runJob(shuffled, iter, [next_tasks]))
        reports = [numbered[number] for number in range(tasks)]
        for report in reports:
            if isinstance(report, str):
                raise ForetypeError(report)
        return Stage(shuffled, next_tasks), reports
