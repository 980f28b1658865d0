import pytest
from support.mime import multipart, page, part, tokens, words

from hamwise import limits
from hamwise.mail.html.page import read_page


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
        ('<div style="display:table-column;height:0">meeting</div>', "display"),
        ('<div style="font-size:calc(20px - 20px)">meeting</div>', "size"),
        ("<template><p>meeting</p></template>", "display"),
        ('<div style="display:none"/>meeting</div>', "display"),
        ('<p><font color="white">a<p>meeting', "colour"),
        ('<font color="fffxff">a</font><p style="--a:white;color:var(--a)">meeting', "colour"),
        ('<style>.a{display:none!important}</style><p class="a" style="display:block">meeting', "display"),
        ("<style>p ~ div > b:not(.a){font-size:0}</style><div><b>meeting</b></div>", "size"),
        ('<style>.a{b{color:#fff}}</style><p class="a"><b>meeting</b>', "colour"),
        ("<style>html{font-size:0} p{font-size:16px} b{font-size:1rem}</style><b>meeting</b>", "size"),
        ('<style>@layer a{.a/**/.b{display:none}}</style><p class="a b">meeting', "display"),
        ('<div style="height:20px;overflow:hidden"><br><br><br>meeting</div>', "doubtful"),
        ('<div style="height:9px;padding-top:30px;overflow:hidden">meeting</div>', "doubtful"),
        ('<div style="box-shadow:inset 0 0 0 99px #000">meeting</div>', "doubtful"),
        ('<svg><text x="-9999">meeting</text></svg>', "position"),
        ('<div style="clip-path:inset(100%)">meeting</div>', "doubtful"),
        ('<div style="background:url(a.png);color:white">meeting</div>', "doubtful"),
        ('<style>@supports (color:red){.a{display:none}}</style><p class="a">meeting', "doubtful"),
        ('<style>p::after{content:"meeting"}</style>', "doubtful"),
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
        '<style>.a{color:#fff} .box p{background:#003}</style><div class="box"><p class="a">news</p></div>',
        '<style>.a{display:none} @media screen{.a{display:block}}</style><p class="a">news</p>',
        '<style>#a{display:block} p.a{display:none}</style><p class="a" id="a">news</p>',
        '<!DOCTYPE html><style>.A{display:none}</style><p class="a">news</p>',
        "<style>p:hover, p:empty, p::first-letter{display:none}</style><p>news</p>",
        '<style media="print">p{display:none}</style><p>news</p>',
        "<style>p{display:none} @supports (display:grid){p{display:block}}</style><p>news</p>",
        "<style>p{display:block} @layer a{body p{display:none}}</style><p>news</p>",
        r'<p style="display:none\9;-webkit-display:none">news</p>',
        "<template><style>p{display:none}</style></template><p>news</p>",
        '<table style="display:none">news</table>',
        '<td style="display:none">news</td>',
        '<b style="display:none"><div></b>news</div>',
        '<span style="height:0;overflow:hidden">news</span>',
        """<p style='font-family:"a;display:none"'>news</p>""",
        '<p title="a>b" style="left:-9999px">news</p>',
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


def test_a_letter_without_size_does_not_split_a_word():
    assert words(page('pass<span style="font-size:calc(14px - 14px)">kj</span>word')) == {"password"}


def test_display_and_not_the_tag_decides_where_words_part():
    html = '<div style="display:inline">Via</div>gra <span style="display:block">one</span>two'
    assert words(page(html)) == {"viagra", "one", "two"}


@pytest.mark.parametrize(
    "html",
    [
        '<span style="unicode-bidi:bidi-override;direction:rtl">drowssap</span>',
        '<bdo dir="rtl">dro<b>ws</b>sap</bdo>',
        'pa<bdo dir="rtl">owss</bdo>rd',
        "&#x202e;drowssap",
    ],
)
def test_text_that_is_stored_backwards_is_read_as_it_is_drawn(html):
    assert words(page(html)) == {"password"}
    assert "text:disguised" in tokens(page(html))


def test_a_right_to_left_page_is_not_turned_round():
    assert words(page('<p dir="rtl">שלום password')) == {"שלום", "password"}


def test_only_what_fits_in_a_clipping_box_is_shown():
    html = '<div style="width:100px;height:16px;overflow:hidden">hello ' + "and so on " * 9 + "meeting</div>"
    assert "hello" in read_page(html).text
    assert "meeting" in read_page(html).hidden["doubtful"]
    assert "meeting" not in read_page(html).text


def test_the_links_of_an_image_map_are_read():
    html = '<img src="cid:a" usemap="#m"><map name="m"><area href="https://offer.example.net/go"></map>'
    assert "link:example.net" in tokens(page(html))


def test_svg_gives_its_text_and_links():
    read = read_page(
        '<svg><desc>meeting</desc><rect/><a xlink:href="https://a.example"><text><![CDATA[Sign]]></text></a>'
        '<text fill="white">agenda</text><text>here</text></svg>'
    )
    assert read.text.split() == ["Sign", "here"]
    assert read.links == [("https://a.example", "Sign")]


@pytest.mark.parametrize(
    "html",
    [
        "<br>" * limits.MAX_TAGS + "<p>meeting",
        "<style>" + "a{top:0}" * (limits.MAX_STYLE_RULES + 1) + "p{display:none}</style><p>meeting",
        "".join(f"<p><b id={number}></p>" for number in range(2000)) + "<p>meeting",
    ],
    ids=["tags", "rules", "steps"],
)
def test_text_past_a_limit_is_doubtful(html):
    read = read_page(html)
    assert read.limits
    assert "meeting" in read.hidden["doubtful"]
    assert "meeting" not in read.text


@pytest.mark.parametrize(
    "html",
    [
        '<link rel="stylesheet" href="data:text/css,p{display:none}"><p>meeting',
        '<style>@import "data:text/css,p{display:none}";</style><p>meeting',
        '<div><template shadowrootmode="open"></template>meeting</div>',
        "<script><!--<script></script>meeting</script>",
    ],
)
def test_a_page_that_may_hide_anything_in_a_way_that_is_not_read_is_doubtful(html):
    assert words(page(html)) == set()
    assert "meeting" in read_page(html).hidden["doubtful"]
