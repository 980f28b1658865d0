import pytest
from support.mime import multipart, page, part, tokens, words


@pytest.mark.parametrize(
    ("html", "how"),
    [
        ('<div style="display:none">meeting agenda</div>', "display"),
        ('<div style="DISPLAY : /* x */ None !important"><p style="display:block">meeting</div>', "display"),
        ("<div hidden>meeting</div>", "display"),
        ('<span style="visibility:hidden">meeting</span>', "display"),
        ('<span style="font-size:0">meeting</span>', "size"),
        ('<span style="font:0/0 a"><b style="font-size:2em">meeting</b></span>', "size"),
        ('<font color="#FEFEFE">meeting</font>', "colour"),
        ('<div style="background:#000">meeting</div>', "colour"),
        ('<div style="opacity:0">meeting</div>', "colour"),
        ('<div style="max-height:0;overflow:hidden">meeting</div>', "position"),
        ('<div style="text-indent:-9999px">meeting</div>', "position"),
        ('<style>.a, .b {display:none}</style><p class="x B">meeting</p>', "display"),
        ('<p id="a">meeting</p><style>p#a{font-size:1px}</style>', "size"),
    ],
)
def test_hidden_words_do_not_count_and_the_hiding_is_a_clue(html, how):
    raw = page("<p>buy pills</p>" + html)
    assert words(raw) == {"buy", "pills"}
    assert "hidden:" + how in tokens(raw)


@pytest.mark.parametrize(
    "html",
    [
        '<table><tr><td style="font-size:0"><div style="font-size:14px">news</div></td></tr></table>',
        '<div style="visibility:hidden"><b style="visibility:visible">news</b></div>',
        '<table bgcolor="#003366"><tr><td style="color:#fff">news</td></tr></table>',
        '<div style="background:#036 url(a.png);color:white">news</div>',
        '<style>@media (max-width:600px){.a{display:none}}</style><p class="a">news</p>',
        "<title>name</title><script>code()</script><!-- remark -->news",
        "<html><body></body></html>news",
    ],
)
def test_what_a_reader_sees_is_read(html):
    assert words(page(html)) == {"news"}
    assert not any(token.startswith("hidden:") for token in tokens(page(html)))


def test_tags_inside_a_word_leave_it_whole():
    assert words(page("V<b></b>ia<!-- x -->g<made-up>r&#97;<br style='display:none'>s")) == {"viagras"}


def test_cells_paragraphs_and_lines_part_words():
    html = "<table><tr><td>one</td><td>two</td></tr></table><p>three</p><p>four<br>five"
    assert words(page(html)) == {"one", "two", "three", "four", "five"}


def test_an_innocent_plain_alternative_does_not_count():
    raw = multipart(part("meeting agenda minutes budget"), page("<p>buy pills"), kind="alternative")
    assert words(raw) == {"buy", "pills"}
    assert "hidden:alternative" in tokens(raw)
    assert words(raw.replace(b"buy pills", b"<img src='cid:1'>")) == set()


@pytest.mark.parametrize("html", ["<p>meeting agenda minutes", "<html><body></body></html>"])
def test_an_honest_plain_alternative_is_no_clue_and_stands_in_for_a_blank_page(html):
    raw = multipart(part("meeting agenda minutes"), page(html), kind="alternative")
    assert words(raw) == {"meeting", "agenda", "minutes"}
    assert "hidden:alternative" not in tokens(raw)
