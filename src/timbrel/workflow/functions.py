"""How a rule names the function that its jobs call."""

from dataclasses import dataclass
from functools import cache

from timbrel.sources import compute_code_digest


@dataclass(frozen=True)
class JobFunction:
    """The value of a rule's param ``function``.

    Parameters
    ----------
    name
        ``module:function``, with the module relative to the package.
    dynamic_imports
        The modules or functions that it imports by name, which a syntax tree does not reveal.
    """

    name: str
    dynamic_imports: tuple[str, ...] = ()

    def compute_digest(self) -> str:
        """Return the name, and a digest of all the code that a job runs."""
        return f"{self.name} {_compute_job_digest(self.name, *self.dynamic_imports)}"


@cache
def _compute_job_digest(*modules: str) -> str:
    return compute_code_digest("workflow.job", *modules)
