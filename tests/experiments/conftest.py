import pytest

from experiments.command import launch


@pytest.fixture(scope="session")
def status():
    """A function that gives an experiment a command line, and returns its exit status."""

    def status_of(experiment, *arguments):
        with pytest.raises(SystemExit) as stop:
            launch(experiment, [str(argument) for argument in arguments])
        return stop.value.code

    return status_of
