"""The object that scikit-learn's searches call. Importing this imports scikit-learn."""

from collections.abc import Callable
from multiprocessing import parent_process
from typing import Any

# Private, but a threshold tuner takes no other kind of scorer.
from sklearn.metrics._scorer import _Scorer

from rankcut.metrics.registry import METRICS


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
        metrics: list[str],
    ) -> None:
        super().__init__(of_labels, sign, arguments, ("decision_function", "predict_proba"))
        self._of_model = of_model
        self._metrics = metrics

    def __getstate__(self) -> dict[str, Any]:
        """With the user's own metrics, which a search's worker processes have not registered."""
        own = {name: METRICS[name] for name in self._metrics if METRICS[name].is_users}
        return self.__dict__ | {"registered": own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, metric in state.pop("registered").items():
            # A worker is reused, and may still hold an earlier definition.
            if name not in METRICS or parent_process():
                METRICS[name] = metric
        self.__dict__.update(state)

    def _score(self, method_caller: Any, estimator: Any, X: Any, y_true: Any, **routed: Any) -> Any:
        # method_caller shares predictions between scorers, whichever class they were made for.
        return self._sign * self._of_model(estimator, X, y_true, **{**self._kwargs, **routed})

    def __repr__(self) -> str:
        return f"scorer({', '.join(f'{name}={value!r}' for name, value in self._kwargs.items())})"
