"""hamwise as a scikit-learn classifier of texts or raw messages. It needs the `sklearn` extra."""

import math
from collections.abc import Mapping
from typing import Any, Literal, Self

from hamwise import Explanation, Filter, InputError, SettingsError, Text, in_memory
from hamwise.engines.calibration import MIN_LESSONS
from hamwise.errors import missing_extra
from hamwise.slices import in_slices
from hamwise.values import Label

try:
    import numpy as np
    from numpy.typing import NDArray
    from scipy.special import expit
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d
except ImportError as error:
    raise ImportError(str(missing_extra("hamwise.sklearn", "sklearn"))) from error

__all__ = ["SpamClassifier"]

_KINDS = ("auto", "text", "mail")
_JUDGED_AT_ONCE = 1000  # samples; this bounds the memory that their tokens take
# A filter answers `unsure` until it has MIN_LESSONS of each class, but a classifier must choose, and the
# default engine then favours the larger class. This scales a lean towards the smaller one. Values from 2
# to 6 were tried on four sets of texts, with 1 to 5 samples of a class; above 4 the larger class suffers.
_SCARCE_LEAN = 4.0
_SCARCE = "few samples of a class"  # the lean's name in an explanation


class SpamClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A classifier for two classes, over a filter in memory. It takes the samples with no vectorizer.

    As in any ledger, a sample that is repeated counts once, and one that is given under both labels in one
    call counts as neither. There is no `unsure`: `predict` gives the likelier class.

    Args:
        engine: `tuned`, `bernoulli` or `spamstamp`.
        prior: The probability of spam before any clue. A lower one calls fewer samples spam.
        spam_label: The label that means spam. By default it is the one spelled `spam` in any letter case,
            or else the greater of the two, such as 1 or True.
        kind: What the samples are. With `auto`, a `str` is plain text and `bytes` are mail. With `text`,
            `bytes` are UTF-8 text too. With `mail`, a `str` is mail too. A `Text` is always text.
        settings: Other settings, as for `hamwise.in_memory`.

    Attributes:
        classes_: The two labels, sorted.
        spam_label_: The one of them that means spam.
        filter_: The `Filter` that holds the lessons.

    Example:
        >>> from hamwise.sklearn import SpamClassifier
        >>> model = SpamClassifier().fit(["Win a free prize now", "See you at lunch"], [1, 0])
        >>> model.predict(["a free prize", "lunch at one?"]).tolist()
        [1, 0]
    """

    def __init__(
        self,
        *,
        engine: str = "tuned",
        prior: float = 0.5,
        spam_label: object = None,
        kind: Literal["auto", "text", "mail"] = "auto",
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.engine = engine
        self.prior = prior
        self.spam_label = spam_label
        self.kind = kind
        self.settings = settings

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from these samples alone, and forget any earlier ones.

        Their order makes no difference, unless there are more than the setting `max_lessons` keeps.

        Args:
            X: A list, array or column of texts or raw messages.
            y: Their labels, of which there must be two.
        """
        messages, labels = self._labelled(X, y)
        self._start(unique_labels(labels))
        return self._learn(messages, labels)

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> Self:
        """Learn more samples. One that was learned before under the other label is corrected.

        Args:
            X: As for `fit`.
            y: Their labels.
            classes: Both labels. The first call needs them unless its `y` has both.
        """
        messages, labels = self._labelled(X, y)
        fitted = hasattr(self, "filter_")
        given = None if classes is None else unique_labels(classes)
        if fitted and given is not None and not np.array_equal(given, self.classes_):
            raise InputError(f"`classes` is {given.tolist()}, but was {self.classes_.tolist()} at first.")
        known = self.classes_ if fitted else unique_labels(labels) if given is None else given
        if unknown := set(labels.tolist()).difference(known.tolist()):
            raise InputError(f"The label {unknown.pop()!r} is not one of the classes, {known.tolist()}.")
        if not fitted:
            self._start(known)
        return self._learn(messages, labels)

    def decision_function(self, X: Any) -> NDArray[np.float64]:
        """Return each sample's log-odds for `classes_[1]`.

        Args:
            X: As for `fit`.
        """
        check_is_fitted(self)
        messages = self._messages(X)
        parts = in_slices(messages, _JUDGED_AT_ONCE)
        for_spam = np.array(
            [verdict.log_odds for part in parts for verdict in self.filter_.classify_all(part)]
        )
        for_spam += self._lean()
        return for_spam if self.spam_label_ == self.classes_[1] else -for_spam

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Return a row for each sample, with the probability of each of `classes_`.

        Args:
            X: As for `fit`.
        """
        log_odds = self.decision_function(X)
        return np.column_stack([expit(-log_odds), expit(log_odds)])

    def predict(self, X: Any) -> NDArray[Any]:
        """Return each sample's likelier label.

        Args:
            X: As for `fit`.
        """
        is_second = self.decision_function(X) > 0
        return np.take(self.classes_, is_second.astype(int))

    def explain(self, sample: str | bytes | Text, *, top: int = 15) -> Explanation:
        """Return the clues behind one sample's score. In the result, spam stands for `spam_label_`.

        Args:
            sample: One text or raw message.
            top: How many of the strongest clues to list.
        """
        check_is_fitted(self)
        why = self.filter_.explain(self._message(sample), top=top)
        if not (lean := self._lean()):
            return why
        log_odds = why.verdict.log_odds + lean
        return why._replace(
            verdict=why.verdict._replace(log_odds=log_odds, probability=float(expit(log_odds))),
            log_rest=why.log_rest - lean,
            adjustments={**why.adjustments, _SCARCE: -lean},
        )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.input_tags.two_d_array = False
        tags.classifier_tags.multi_class = False
        return tags

    def _lean(self) -> float:
        """Return the log-odds for spam that make up for a scarce class. With enough of both it is 0."""
        status = self.filter_.status()
        if status.engine != "tuned":  # the other engines follow their formulas exactly
            return 0.0
        spam, ham = (math.sqrt(min(lessons, MIN_LESSONS) + 1) for lessons in (status.spam, status.ham))
        return _SCARCE_LEAN * (1 / spam - 1 / ham)

    def _start(self, classes: NDArray[Any]) -> None:
        """Set the fitted attributes for these classes, with a filter that knows nothing."""
        labels = classes.tolist()
        if len(labels) > 2:
            raise InputError(f"Only binary classification is supported, but there are {len(labels)} classes.")
        if len(labels) < 2:
            raise InputError(
                f"There is only one class, {labels[0]!r}. Give samples of both, or `classes` to partial_fit."
            )
        if self.spam_label is not None and self.spam_label not in labels:
            raise InputError(f"`spam_label` is {self.spam_label!r}, which is not one of {labels}.")
        if twice := {"engine", "prior"}.intersection(self.settings or ()):
            raise InputError(f"`{twice.pop()}` is a parameter of its own. Take it out of `settings`.")
        try:
            spam_filter = in_memory(
                settings={**(self.settings or {}), "engine": self.engine, "prior": self.prior}
            )
        except SettingsError as error:  # scikit-learn's users expect a ValueError for a wrong parameter
            raise InputError(str(error)) from None
        first = str(labels[0]).lower() == "spam" if self.spam_label is None else labels[0] == self.spam_label
        self.classes_: NDArray[Any] = classes
        self.spam_label_ = labels[0 if first else 1]
        self.filter_: Filter = spam_filter

    def _learn(self, messages: list[str | bytes | Text], labels: NDArray[Any]) -> Self:
        taught: list[Label] = ["spam" if label == self.spam_label_ else "ham" for label in labels.tolist()]
        self.filter_.learn_all(zip(messages, taught, strict=True), note="scikit-learn")
        return self

    def _labelled(self, X: Any, y: Any) -> tuple[list[str | bytes | Text], NDArray[Any]]:
        if y is None:
            raise InputError("SpamClassifier requires y to be passed, but the target y is None.")
        messages, labels = self._messages(X), column_or_1d(y, warn=True)
        check_consistent_length(messages, labels)
        if not messages:
            raise InputError("There are no samples to learn from.")
        check_classification_targets(labels)
        return messages, labels

    def _messages(self, X: Any) -> list[str | bytes | Text]:
        if isinstance(X, str | bytes | Text):
            raise InputError("X is a list of samples. Put a single one in a list.")
        if isinstance(X, Mapping):  # iterating over it would give its keys
            raise InputError("X is a list of samples, not a dict. Give the one column that holds them.")
        if getattr(X, "ndim", 1) != 1:  # iterating over a table would give its rows, or its column names
            if X.ndim != 2 or X.shape[1] != 1 or hasattr(X, "toarray"):
                raise InputError(f"X is one column of texts or messages, with no vectorizer, not {X.shape}.")
            X = np.asarray(X, dtype=object)[:, 0]
        return list(map(self._message, X))

    def _message(self, sample: object) -> str | bytes | Text:
        if self.kind not in _KINDS:
            raise InputError(f"`kind` is one of {', '.join(_KINDS)}, not {self.kind!r}.")
        if not isinstance(sample, str | bytes | Text):
            raise InputError(f"A sample is a str, bytes or a Text, not {type(sample).__name__}.")
        if isinstance(sample, bytes) and self.kind == "text":
            return Text(sample.decode(errors="replace"))
        return Text(sample) if isinstance(sample, str) and self.kind != "mail" else sample
