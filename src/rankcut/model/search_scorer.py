"""The object that scikit-learn's searches call. Importing this imports scikit-learn."""

from collections.abc import Callable
from typing import Any

# Private, but a threshold tuner takes no other kind of scorer.
from sklearn.metrics._scorer import _Scorer

from rankcut.metrics.registry import METRICS, Metric


class SearchScorer(_Scorer):  # type: ignore[misc]
    """Calls ``of_model(estimator, X, y, **arguments)``.

    ``TunedThresholdClassifierCV`` takes a scorer apart instead, and calls
    ``of_labels(y, predicted_labels, **arguments)``.
    """

    def __init__(
        self,
        of_model: Callable[..., float],
        of_labels: Callable[..., float],
        sign: int,
        arguments: dict[str, Any],
        registered: list[Metric],
    ) -> None:
        super().__init__(of_labels, sign, arguments, ("decision_function", "predict_proba"))
        self._of_model = of_model
        # A search's worker processes have not run the user's registrations.
        self._registered = {metric.name: metric for metric in registered}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        for name, metric in self._registered.items():
            METRICS.setdefault(name, metric)

    def _score(self, method_caller: Any, estimator: Any, X: Any, y_true: Any, **routed: Any) -> Any:
        # method_caller shares predictions between scorers, whichever class they were made for.
        return self._sign * self._of_model(estimator, X, y_true, **{**self._kwargs, **routed})

    def __repr__(self) -> str:
        return f"scorer({', '.join(f'{name}={value!r}' for name, value in self._kwargs.items())})"
