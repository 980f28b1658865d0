"""Personal layers, through the service."""

from concurrent.futures import ThreadPoolExecutor

from support.mail import clear_ham, clear_spam, message, numbered, sample
from support.service import request, serving
from support.stores import configure

import hamwise


def newsletter(issue):
    text = f"Issue {issue} of the allotment gazette: seed swaps, compost tips and this month's frost dates."
    return message(text, f"Allotment gazette {issue}", "news@gazette.example", f"gazette{issue}")


def score(service, raw, user=None):
    return service.ask(request("CHECK", raw, User=user)).splitlines()[1]


def test_one_user_junks_a_newsletter_that_another_keeps_and_a_third_gets_the_sites_verdict(service):
    assert service.teach(newsletter(1), "spam", "junker")
    assert service.teach(newsletter(1), "ham", "keeper")
    for more in ([], list(zip(sample("new"), ("spam", "ham") * 3, strict=True))):
        assert all(service.teach(numbered(raw, 1), label) for raw, label in more)
        assert service.verdict(newsletter(2), "junker") == "spam"
        assert service.verdict(newsletter(2), "keeper") == "ham"
        assert score(service, newsletter(2), "newcomer") == score(service, newsletter(2))


def test_a_user_who_only_reports_spam_keeps_their_ham(service):
    spam = [numbered(raw, 7) for raw in sample("spam")] + [numbered(clear_spam(), n) for n in range(10)]
    assert all(service.teach(raw, "spam", "reporter") for raw in spam)
    assert service.verdict(clear_ham(), "reporter") == "ham"
    assert {service.verdict(raw, "reporter") for raw in sample("ham")} == {"ham"}


def test_case_and_tags_name_the_same_user(service):
    assert service.teach(clear_spam(), "ham", "ann@example.org")
    assert service.verdict(clear_spam(), "Ann+shop@Example.org") == "ham"
    assert service.verdict(clear_spam(), "ann@example.net") == "spam"


def test_only_a_lesson_makes_a_layer_and_their_number_is_capped(home):
    configure(home, "[users]\nmax_layers = 1")
    with serving(home) as service:
        assert service.verdict(clear_spam(), "visitor") == "spam"
        assert service.teach(clear_spam(), "ham", "first")
        refused = service.ask(request("TELL", clear_spam(), User="second", Message_class="ham", Set="local"))
        assert b"`users.max_layers`" in refused
        assert service.verdict(clear_spam(), "second") == "spam"


def test_with_layers_off_everyone_teaches_one_model(home):
    configure(home, "[users]\nlayers = false")
    with serving(home) as service:
        assert service.teach(clear_spam(), "ham", "ann")
        assert service.verdict(clear_spam(), "bob") == "ham"


def test_a_folder_dragged_to_junk_is_all_learned_while_mail_goes_on_arriving(service, module_home):
    dragged = [numbered(sample("spam")[number % 40], number) for number in range(200)]
    with ThreadPoolExecutor(4) as dragging:
        lessons = [dragging.submit(service.teach, raw, "spam", "dragger") for raw in dragged]
        arrived = []
        for lesson in lessons[::5]:
            lesson.result()
            arrived.append(service.verdict(clear_ham(), "dragger"))
    assert all(lesson.result() for lesson in lessons)
    assert set(arrived) == {"ham"}
    with hamwise.open(module_home, "dragger") as spam_filter:
        assert spam_filter.status().spam == len(dragged)
