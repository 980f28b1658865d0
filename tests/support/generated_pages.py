"""Random pages that hide and show words in many ways. They are not told which: only a browser knows."""

import random
from itertools import count, product

STYLES = """
display:none | display:block | display:inline | display:table-column | display:table-column-group
DISPLAY : None | displ\\61y:n\\6f ne | display:/* a */none | display:none;display:bogus | dis/**/play:none
display:none!important;display:block | font-family:"a;display:none" | mso-hide:all | display:inline-block
visibility:hidden | visibility:visible | visibility:collapse | content-visibility:hidden | opacity:0
opacity:.01 | opacity:0% | opacity:.9 | opacity:calc(1 - 1) | filter:opacity(0) | filter:grayscale(1)
font-size:0 | font-size:14px | font-size:1px | font-size:5% | font-size:1.1em | font-size:0.01rem
font-size:12 | font-size:calc(20px - 20px) | font-size:calc(2px + 12px) | font-size:min(0px,2em)
font-size:clamp(12px,1vw,20px) | font:0/0 a | font:bold 13px/1.5 Arial | font:0 | font-size:0;font-size:-1px
font-size:small | zoom:.01 | color:#fff | color:black | color:snow | color:navy | color:rgb(100%,100%,100%)
color:hsl(0 0% 100%) | color:transparent | color:rgba(0,0,0,0) | color:#0000 | color:ffffff | color:inherit
color:#fff;color:nonsense | background:#000 | background:#fff | background-color:navy
background:#003;color:#fff | background:currentcolor | background:linear-gradient(#000,#000)
background:linear-gradient(to right,#036,#069);color:white | background:url(a.png);color:#fff
background:#000 url(a.png) no-repeat;color:#fff | background:none | -webkit-text-fill-color:transparent
--a:none;display:var(--a) | color:var(--paper) | color:var(--ink,#000) | font-size:var(--missing,0px)
height:0;overflow:hidden | max-height:0;overflow:hidden | width:0;overflow:hidden | overflow:hidden
max-height:0;overflow-y:clip | max-height:900px;overflow:hidden | line-height:0;overflow:hidden
position:absolute;left:-9999px | position:relative;top:-200em | position:relative;left:2px | left:-9999px
position:absolute;clip:rect(0,0,0,0) | margin-left:-5000px;width:300px | margin:0 auto | margin:4px 0 0 8px
text-indent:-9999px;white-space:nowrap | transform:scale(0) | transform:translateX(-200vw) | scale:0
transform:translateY(1px) | clip-path:inset(100%) | clip-path:circle(0) | letter-spacing:1px
"""
STYLES = [style.strip() for line in STYLES.strip().splitlines() for style in line.split("|")]
SELECTORS = (
    *(".{0}", "#{0}", "{1}.{0}", "body .{0}", "div > .{0}", "[class='{0}']", "[id^={0}]", ".{0}:hover"),
    *(".{0}:first-child", ".{0}:not(p)", ".{0}:nth-child(odd)", "p + .{0}", "div ~ .{0}", ".{0} span"),
    *(":is(.x, .{0})", ".x, .{0}", ".{0}, ..x", ".{0} > *", ".{2}"),
)
AROUND_RULES = (
    *["{}"] * 6,
    *("@media screen{{{}}}", "@media print{{{}}}", "@media (max-width:600px){{{}}}", "/* {} */"),
    *("@media only screen and (min-width:480px){{{}}}", "@media (prefers-color-scheme:dark){{{}}}"),
    *("@media not print{{{}}}", "@import 'a.css';{}", "<!-- {} -->"),
)
# The start tag with room for attributes, and what ends it. Several are broken on purpose.
ELEMENTS = (
    *[("div", "<div {}>", "</div>"), ("span", "<span {}>", "</span>"), ("p", "<p {}>", "</p>")] * 4,
    ("td", "<table><tr><td {}>", "</td></tr></table>"),
    ("td", "<table bgcolor=navy><td {}>", "</table>"),
    ("table", "<table {}><tr><td>", "</table>"),
    ("table", "<table {}>", "</table>"),
    ("font", "<font color=white {}>", "</font>"),
    ("font", "<p><font {}>", "</p></font>"),
    ("b", "<b {}><div>", "</b></div>"),
    ("a", "<a href=x {}>", "</a>"),
    ("div", "<div {}/>", "</div>"),
    ("div", "<div {}></span>", "</div>"),
    ("td", "<td {}>", "</td>"),
    ("li", "<ul><li {}>", "</ul>"),
    ("p", "<p {}>", "<p></p>"),
    ("div", "<div hidden {}>", "</div>"),
    ("template", "<template {}>", "</template>"),
    ("details", "<details {}>", "</details>"),
    ("noscript", "<noscript {}>", "</noscript>"),
)


def generated_page(seed, sections=20):
    """Return a page in which no word occurs twice."""
    chance = random.Random(seed)
    vocabulary = ("".join(letters) for letters in product("bdhkmnw", "aeou", repeat=3))
    numbers = count()
    rules = [":root{--paper:#fff}"]

    def element(depth):
        name, start, end = chance.choice(ELEMENTS)
        key = f"k{next(numbers)}k"
        attributes = f'class="{key}" id="{key}"'
        for _ in range(chance.choice((0, 0, 1, 2))):
            selector = chance.choice(SELECTORS).format(key, name, key.upper())
            style = chance.choice(STYLES) + chance.choice(("", "", "", "!important"))
            rules.append(chance.choice(AROUND_RULES).format(f"{selector}{{{style}}}"))
        if chance.random() < 0.5:
            attributes += " style='" + chance.choice(STYLES) + "'"
        inner = "".join(element(depth + 1) for _ in range(chance.randrange(3 - depth)))
        return f"{start.format(attributes)} {next(vocabulary)} {inner} {next(vocabulary)} {end} "

    # A cell keeps each section's broken tags from reaching the next.
    body = "".join(f"<table width=900><tr><td>{element(0)}</td></tr></table>" for _ in range(sections))
    sheet = f"<style>{' '.join(rules)}</style>"
    doctype = chance.choice(("", "<!DOCTYPE html>"))
    return doctype + chance.choice((f"<head>{sheet}</head><body>{body}", body + sheet))
