import math
import pickle
import random
import subprocess
import sys

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks

import hamwise
from hamwise import InputError, Text
from hamwise.sklearn import SpamClassifier

SHARED = ["you", "the", "now", "for", "today", "please", "our", "this"]
WORDS = {
    "spam": ["prize", "winner", "cash", "claim", "free", "bonus", "offer", "urgent", "loan", "cheap"],
    "ham": ["lunch", "meeting", "home", "sorry", "later", "train", "mum", "dinner", "thanks", "garden"],
}


def made_up(spam, ham, seed=0):
    """Texts of four words of their class and three that both classes use, and their labels."""
    chance, labels = random.Random(seed), ["spam"] * spam + ["ham"] * ham
    chance.shuffle(labels)
    texts = [chance.sample(chance.sample(WORDS[each], 4) + chance.sample(SHARED, 3), 7) for each in labels]
    return list(map(" ".join, texts)), labels


X, Y = made_up(20, 20)
NEW_X, NEW_Y = made_up(15, 15, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return SpamClassifier().fit(X, Y)


@pytest.mark.parametrize("engine", ["tuned", "bernoulli", "spamstamp"])
def test_its_scores_are_those_of_a_filter_with_the_same_lessons(engine):
    spam_filter = hamwise.in_memory(settings={"engine": engine, "prior": 0.4})
    spam_filter.learn_all(zip(map(Text, X), Y, strict=True))
    verdicts = spam_filter.classify_all(map(Text, NEW_X))
    model = SpamClassifier(engine=engine, prior=0.4).fit(X, Y)
    assert model.decision_function(NEW_X).tolist() == [verdict.log_odds for verdict in verdicts]
    assert model.predict_proba(NEW_X)[:, 1] == pytest.approx([verdict.probability for verdict in verdicts])
    assert model.score(NEW_X, NEW_Y) > 0.9


@pytest.mark.parametrize(
    ("spam", "ham", "spam_label"),
    [(1, 0, None), (True, False, None), (1.0, -1.0, None), ("SPAM", "valid", None), ("junk", "ok", "junk")],
)
def test_any_two_labels_give_the_same_answers(fitted, spam, ham, spam_label):
    names = {"spam": spam, "ham": ham}
    model = SpamClassifier(spam_label=spam_label).fit(X, [names[label] for label in Y])
    assert (model.classes_.tolist(), model.spam_label_) == (sorted([spam, ham]), spam)
    assert model.predict(NEW_X).tolist() == [names[label] for label in fitted.predict(NEW_X)]
    column = model.classes_.tolist().index(spam)
    assert model.predict_proba(NEW_X)[:, column] == pytest.approx(fitted.predict_proba(NEW_X)[:, 1])


@pytest.mark.parametrize(("spam", "ham"), [(2, 2), (3, 150), (150, 3)])
def test_few_or_lopsided_samples_still_give_both_answers(spam, ham):
    assert SpamClassifier().fit(*made_up(spam, ham)).score(NEW_X, NEW_Y) >= 0.8


@pytest.mark.parametrize(("spam", "ham", "towards_spam"), [(2, 30, True), (30, 2, False)])
def test_scores_lean_towards_a_scarce_class_and_the_explanation_says_so(spam, ham, towards_spam):
    model = SpamClassifier().fit(*made_up(spam, ham))
    [score], why = model.decision_function(["you"]), model.explain("you")
    lean = score - model.filter_.classify(Text("you")).log_odds
    assert (lean > 0) == towards_spam and why.adjustments["few samples of a class"] == pytest.approx(-lean)
    total = why.log_r0 + sum(clue.log_ratio for clue in why.clues) + why.log_rest
    assert [-total, why.verdict.log_odds] == pytest.approx([score, score])


def test_partial_fit_can_begin_with_one_class_and_correct_a_label():
    model = SpamClassifier()
    for text, label in zip(X, Y, strict=True):
        model.partial_fit([text], [label], classes=["spam", "ham"])
    assert model.score(NEW_X, NEW_Y) > 0.9
    text = X[Y.index("spam")]
    assert model.partial_fit([text], ["ham"]).predict([text]).tolist() == ["ham"]


def test_fit_forgets_earlier_samples_and_ignores_their_order(fitted):
    again = SpamClassifier().fit(NEW_X, NEW_Y).fit(X[::-1], Y[::-1])
    assert again.decision_function(NEW_X) == pytest.approx(fitted.decision_function(NEW_X))


def test_an_explanation_adds_up_to_the_decision(fitted):
    why = fitted.explain("claim the cash", top=3)
    total = why.log_r0 + sum(clue.log_ratio for clue in why.clues) + why.log_rest
    assert len(why.clues) == 3 and math.isclose(-total, fitted.decision_function(["claim the cash"])[0])


@pytest.mark.parametrize(
    ("kind", "as_text"), [("auto", [True, False]), ("text", [True, True]), ("mail", [False, False])]
)
def test_kind_says_whether_strings_and_bytes_are_text_or_mail(kind, as_text):
    model, sample = SpamClassifier(kind=kind).fit(X[:6], Y[:6]), "Date: tonight?"
    text_id = model.filter_.classify(Text(sample)).id
    ids = [model.explain(each).verdict.id for each in (sample, sample.encode(), Text(sample))]
    assert [each == text_id for each in ids] == [*as_text, True]


@pytest.mark.parametrize(
    "held_in",
    [
        tuple,
        iter,
        np.array,
        lambda texts: np.array(texts)[:, None],
        lambda texts: np.array([*map(Text, texts)]),
    ],
)
def test_samples_may_come_in_any_container_of_one_column(fitted, held_in):
    assert fitted.predict(held_in(NEW_X)).tolist() == fitted.predict(NEW_X).tolist()


def test_it_works_in_a_pipeline_a_cross_validation_and_a_search():
    pipeline = make_pipeline(FunctionTransformer(np.char.upper), SpamClassifier())
    assert cross_val_score(pipeline, np.array(X), Y, cv=2, scoring="roc_auc").min() > 0.9
    grid = {"prior": np.array([1e-12, 0.5]), "settings": [{"max_lessons": np.int64(100)}]}
    search = GridSearchCV(SpamClassifier(), grid, cv=2, error_score="raise").fit(X, Y)
    assert search.best_params_["prior"] == 0.5


def test_a_pickle_keeps_the_lessons_and_a_clone_only_the_parameters(fitted):
    restored = pickle.loads(pickle.dumps(fitted))
    assert restored.decision_function(NEW_X).tolist() == fitted.decision_function(NEW_X).tolist()
    restored.partial_fit(["something new"], ["ham"])
    assert (restored.filter_.status().ham, fitted.filter_.status().ham) == (21, 20)
    with pytest.raises(NotFittedError):
        clone(fitted).predict(X)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: SpamClassifier().fit(["a", "b"], [1, 1]), "only one class"),
        (lambda: SpamClassifier().fit(["a", "b", "c"], [1, 2, 3]), "Only binary"),
        (lambda: SpamClassifier().fit([], []), "no samples"),
        (lambda: SpamClassifier().fit("ab", [0, 1]), "in a list"),
        (lambda: SpamClassifier().fit({"text": ["a"]}, [0]), "not a dict"),
        (lambda: SpamClassifier().fit(["a", math.nan], [0, 1]), "not float"),
        (lambda: SpamClassifier().fit(np.eye(2), [0, 1]), "no vectorizer"),
        (lambda: SpamClassifier(kind="sms").fit(X, Y), "`kind` is one of"),
        (lambda: SpamClassifier(engine="best").fit(X, Y), "`engine` must be one of"),
        (lambda: SpamClassifier(spam_label="junk").fit(X, Y), "`spam_label` is 'junk'"),
        (lambda: SpamClassifier(settings={"prior": 0.1}).fit(X, Y), "parameter of its own"),
        (lambda: SpamClassifier().partial_fit(["a"], [2], classes=[0, 1]), "not one of the classes"),
        (lambda: SpamClassifier().fit(["a", "b"], [0, 1]).partial_fit(["a"], [1], [1, 2]), "at first"),
    ],
)
def test_bad_input_is_a_value_error_that_names_the_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()


class RowsAsTexts(SpamClassifier):
    """scikit-learn's checks bring tables of numbers. This spells each row as a text, so that they can run."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array, tags.input_tags.two_d_array = False, True
        return tags

    def _messages(self, X):
        rows = np.asarray(X, dtype=float)
        texts = [" ".join(f"c{at}v{round(9 + 3 * cell)}" for at, cell in enumerate(row)) for row in rows]
        return super()._messages(texts)


@pytest.mark.parametrize(
    "check",
    [
        *(
            "estimator_cloneable",
            "estimator_repr",
            "estimator_tags_renamed",
            "valid_tag_types",
            "mixin_order",
        ),
        *("no_attributes_set_in_init", "do_not_raise_errors_in_init_or_set_params", "estimators_unfitted"),
        *("parameters_default_constructible", "get_params_invariance", "set_params"),
    ],
)
def test_it_passes_the_checks_of_scikit_learn_that_fit_nothing(check):
    getattr(estimator_checks, f"check_{check}")("SpamClassifier", SpamClassifier())


@pytest.mark.parametrize(
    "check",
    [
        *("fit_score_takes_y", "estimators_overwrite_params", "dont_overwrite_parameters", "dict_unchanged"),
        *("estimators_fit_returns_self", "pipeline_consistency", "estimators_pickle", "fit_idempotent"),
        *("fit_check_is_fitted", "methods_sample_order_invariance", "methods_subset_invariance"),
        *("classifiers_one_label", "classifiers_classes", "classifiers_regression_target", "requires_y_none"),
        *("supervised_y_2d", "supervised_y_no_nan", "decision_proba_consistency", "fit2d_1sample"),
        "classifier_not_supporting_multiclass",
    ],
)
def test_it_passes_the_checks_of_scikit_learn_that_do_not_depend_on_numeric_features(check):
    getattr(estimator_checks, f"check_{check}")("SpamClassifier", RowsAsTexts())


def test_without_scikit_learn_the_import_names_the_extra():
    program = "import sys; sys.modules['numpy'] = None; import hamwise.sklearn"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert "ImportError: hamwise.sklearn needs the `sklearn` extra" in done.stderr
