"""`SpamClassifier` beside two of scikit-learn's classifiers, on random halves of the `sms` corpus."""

import statistics
import time
from collections.abc import Callable

import numpy as np
from corpus import corpora_folder, heading, load, row
from sklearn.base import BaseEstimator
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.metrics import roc_auc_score, roc_curve
from sklearn.model_selection import StratifiedShuffleSplit
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from hamwise.sklearn import SpamClassifier

SPLITS = 10
HAM_LOST = 0.001
CLASSIFIERS: dict[str, Callable[[], BaseEstimator]] = {
    "hamwise": SpamClassifier,
    "Linear SVM, character 2- to 5-grams": lambda: make_pipeline(
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True), LinearSVC(random_state=0)
    ),
    "MultinomialNB, words": lambda: make_pipeline(CountVectorizer(), MultinomialNB()),
}


def log_odds(model: BaseEstimator, texts: np.ndarray) -> np.ndarray:
    """Return scores that rank the texts. Probabilities would be rounded to 1, and tie."""
    if hasattr(model, "decision_function"):
        return model.decision_function(texts)
    ham, spam = model.predict_log_proba(texts).T
    return spam - ham


def measures(is_spam: np.ndarray, scores: np.ndarray) -> tuple[float, float, float]:
    """Return, in percent: 1-ROCA, the spam missed at the best cut-off within HAM_LOST, and wrong answers."""
    lost, caught, _ = roc_curve(is_spam, scores, drop_intermediate=False)
    missed = 1 - caught[lost <= HAM_LOST].max()
    return 100 * (1 - roc_auc_score(is_spam, scores)), 100 * missed, 100 * np.mean((scores > 0) != is_spam)


def main() -> None:
    corpus = load(corpora_folder(__doc__) / "sms")
    texts = np.array([each.path.read_text("utf-8") for each in corpus], dtype=object)
    is_spam = np.array([each.label == "spam" for each in corpus])
    halves = list(StratifiedShuffleSplit(SPLITS, test_size=0.5, random_state=0).split(texts, is_spam))
    heading(
        f"Mean (range) of {SPLITS} splits",
        *("1-ROCA%", f"Spam missed at {HAM_LOST:.1%} ham lost, %", "`predict` wrong, %", "CPU seconds"),
    )
    for name, make in CLASSIFIERS.items():
        results = []
        for taught, judged in halves:
            started = time.process_time()
            scores = log_odds(make().fit(texts[taught], is_spam[taught]), texts[judged])
            results.append((*measures(is_spam[judged], scores), time.process_time() - started))
        columns = zip(*results, strict=True)
        row(name, *(f"{statistics.mean(each):.2f} ({min(each):.2f} to {max(each):.2f})" for each in columns))


if __name__ == "__main__":
    main()
