"""Tests that mostly wait, and so run side by side."""
import contextlib
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Callable, Iterator

Scenario = Callable[[Any], None]


class Scenarios(list[Scenario]):
    def add(self, function: Scenario) -> Scenario:
        self.append(function)
        return function


@contextlib.contextmanager
def run_together(request: Any, make_stage: Callable[[], object]) -> Iterator[dict[Scenario, Future[None]]]:
    """Starts the chosen cases of the module's test_scenario, each on a stage of its own."""
    def play(scenario: Scenario) -> None:
        scenario(make_stage())

    chosen = [item.callspec.params["run"] for item in request.session.items
              if item.module is request.module and item.originalname == "test_scenario"]
    with ThreadPoolExecutor(len(chosen)) as threads:
        yield {run: threads.submit(play, run) for run in chosen}
