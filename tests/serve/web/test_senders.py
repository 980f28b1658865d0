"""The Senders page."""

from hamwise.verdict.sender_lists import lists


def change(person, kind, **form):
    return person.submit("/lists/change", {"kind": kind, **form})


def test_entries_are_taken_and_shown_as_typed_and_each_change_is_confirmed(site):
    person = site.person("ann")
    shown = change(person, "block", add='"Lee, Kim" <kim@corp.example>, bücher.example')
    assert shown.notice == "Added kim@corp.example, bücher.example to the block list."
    assert "xn--" not in shown.words
    assert change(person, "block", remove="bücher.example").notice.startswith("Removed bücher.example from")
    assert change(person, "block", remove="bücher.example").notice == "That was not on the block list."


def test_the_warnings_of_the_command_line_are_given_and_stay(site):
    person = site.person("ann")
    assert "Anyone can get an address under co.uk" in change(person, "block", add="co.uk").notice
    assert "no effect" not in change(person, "allow", add="a@b.example", unverified="on").words
    assert "This has no effect yet" in change(person, "allow", add="kim@corp.example").notice
    assert "kim@corp.example no effect" in person.get("/lists").words


def test_a_user_sees_the_sites_entries_but_cannot_remove_them(site):
    lists.add(site.filter, "block", ["offers.example"])
    shown = change(site.person("ann"), "block", remove="offers.example")
    assert "offers.example the site’s" in shown.words
    assert "Remove" not in shown.words
