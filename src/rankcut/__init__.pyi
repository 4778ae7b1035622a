from . import datasets as datasets
from .analysis.gains import LiftEnvelope as LiftEnvelope
from .api import compare as compare
from .api import evaluate as evaluate
from .api import from_counts as from_counts
from .api import segments as segments
from .collection import Collection as Collection
from .errors import InputError as InputError
from .errors import LabelError as LabelError
from .errors import LimitError as LimitError
from .errors import MissingValueError as MissingValueError
from .errors import ModelError as ModelError
from .errors import NotApplicableError as NotApplicableError
from .errors import RankcutError as RankcutError
from .errors import RankcutWarning as RankcutWarning
from .errors import ReversedScoreWarning as ReversedScoreWarning
from .errors import UndefinedWarning as UndefinedWarning
from .errors import UnreachableError as UnreachableError
from .evaluation import Evaluation as Evaluation
from .inference.validation import Validation as Validation
from .inputs.request import File as File
from .inputs.request import Payoff as Payoff
from .metrics.cut import Cut as Cut
from .point import Point as Point
from .results import Estimate as Estimate

__version__: str
