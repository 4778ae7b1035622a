"""From a table in an engine to rankings."""

from rankcut.errors import NotApplicableError
from rankcut.inputs.columns import position_of
from rankcut.inputs.engines.backends import Backend
from rankcut.inputs.engines.budget import Budget
from rankcut.inputs.engines.counting import Counter
from rankcut.inputs.engines.groups import OVERALL
from rankcut.inputs.engines.source import Source
from rankcut.inputs.engines.survey import survey
from rankcut.inputs.memory import segment_names
from rankcut.inputs.named import named_columns, score_roles
from rankcut.inputs.request import Dataset, Request


def read_engine(request: Request, backend: Backend, budget: Budget) -> Dataset:
    if request.cluster is not None:
        raise NotApplicableError(
            "Clusters need the rows themselves, and an engine returns only counts per score. "
            f"Select the columns, or a sample of whole clusters, and pass {backend.to_memory}."
        )
    present = backend.names(request.data)
    positions = {role: position_of(c.name, present) for role, c in named_columns(request).items()}
    return aggregate(Source(request, backend, backend.pick(request.data, positions)), budget)


def aggregate(source: Source, budget: Budget) -> Dataset:
    found = survey(source)
    numbered = {value: code for code, value in enumerate(dict.fromkeys(found.segments.values()))}
    codes = {key: numbered[value] for key, value in found.segments.items()}
    roles = score_roles(source.request)
    share = Budget(budget.size // len(roles))
    models = {m: Counter(source, found, role, codes, share).rankings() for m, role in roles.items()}
    present = next(iter(models.values()))
    names = segment_names(value for value, code in numbered.items() if code in present)
    segments = {
        name: {model: rankings[numbered[value]] for model, rankings in models.items()}
        for value, name in names.items()
    }
    overall = {model: rankings[OVERALL] for model, rankings in models.items()}
    return Dataset(overall, segments, found.labels, found.n_omitted)
