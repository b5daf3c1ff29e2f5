"""A search's results, able to show themselves."""

from contextlib import suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jaxmlp.errors import InputError
from jaxmlp.files import user_path
from jaxmlp.selection.results import Results, read_results

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from jaxmlp.models.ensemble import Ensemble


@dataclass(frozen=True, repr=False)
class SearchResult(Results):
    """The fields of results.json, and the model. `print` shows a table and a summary."""

    @classmethod
    def of(cls, results: Results) -> "SearchResult":
        return cls(**vars(results))

    @classmethod
    def load(cls, folder: str | PathLike[str], network: Any = None) -> "SearchResult":
        """A finished run, from its folder alone. Only a model of your own `network` needs it."""
        from jaxmlp.models.ensemble import load
        from jaxmlp.models.storage import NeedsNetwork

        result = cls.of(read_results(user_path(folder)))
        with suppress(*[NeedsNetwork] if network is None else []):
            return replace(result, model=load(folder, network)) if result.test else result
        return result

    @property
    def ensemble(self) -> "Ensemble":
        """The model: the best configuration's networks, or the blend."""
        if self.model is None and self.test and self.folder:
            from jaxmlp.models.ensemble import load

            return load(self.folder)
        return super().ensemble

    def plot(self, name: str = "ranking") -> "Figure":
        """One of the report's figures, such as ranking, effects, curves or confusion."""
        from jaxmlp.report.document import chart_makers

        if name not in (makers := chart_makers(self)):
            raise InputError(f"This result has no {name!r} figure. It has: {', '.join(makers)}.")
        return makers[name]()

    def write_report(self, folder: str | PathLike[str] | None = None) -> Path | None:
        """Write report.pdf and figures/, by default in the run's folder, and give the PDF's path.

        Without typst installed there are only the figures, and no path.
        """
        from jaxmlp.report.document import write_report

        if (place := folder or self.folder) is None:
            raise InputError("This result has no run folder, so name one: write_report('report').")
        return write_report(self, user_path(place))

    def __repr__(self) -> str:
        from jaxmlp.report.terminal import as_text

        return as_text(self)

    def _repr_html_(self) -> str:
        from jaxmlp.report.terminal import as_html

        return as_html(self)
