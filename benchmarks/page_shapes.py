"""HTML and CSS that is built to be costly to read. `reading.py` puts each in a message and times it."""

from collections.abc import Callable

from hamwise.limits import MAX_PART_BYTES, MAX_STYLE_RULES, MAX_TAGS


def fill(unit: str, size: int = MAX_PART_BYTES) -> str:
    return unit * (size // len(unit))


def each(pattern: str, count: int) -> str:
    return "".join(pattern.replace("#N", f"{number:x}") for number in range(count))


def styled(rules: str, body: str = each("<b class=a id=i#N>x", MAX_TAGS - 9)) -> str:
    return f"<style>{rules}</style>{body}"


RULES = MAX_STYLE_RULES - 1

PAGE_SHAPES: dict[str, Callable[[], str]] = {
    "nested div": lambda: fill("<div>x"),
    "unclosed tags": lambda: fill("<b><table><a>x"),
    "unmatched end tags": lambda: "<b>" * (MAX_TAGS // 2) + "</i>" * (MAX_TAGS // 2),
    "reopened formatting": lambda: "<p>" + each("<b id=#N>", 6000) + "<p>x" * 6000,
    "formatting around blocks": lambda: "<b>" * 400 + "<div>x" * 5000 + "</b>" * 400,
    "attributes": lambda: "<p " + each("a#N ", 90_000) + ">x<style>p{top:0}</style>",
    "attributes of many bodies": lambda: "<body " + each("a#N ", 60_000) + ">" + "<body a>" * MAX_TAGS,
    "classes": lambda: styled(".a{top:0}", "<p><b class='" + each("c#N ", 60_000) + "'>" + "<p>x" * 9000),
    "reopened link": lambda: "<p><a href=" + fill("a", 400_000) + ">" + "<p>x" * 9000,
    "entities": lambda: fill("&lt"),
    "distinct entities": lambda: each("&#x#N", 70_000),
    "unknown entities": lambda: each("&aaaaaaaaaaaaaaaaaaaaaaaaaa#N", 17_000),
    "open brackets": lambda: fill("<"),
    "style rules": lambda: styled(fill("a,b,c{top:0}", 300_000)),
    "style sheets": lambda: each("<style>.c#N{top:0}</style><p class='a b c d e f g h'>x", 10_000),
    "rules for every tag": lambda: styled(each(".a{font-size:1#Npx}", RULES)),
    "descendant selectors": lambda: styled(each("b b b b b b b b b b:not(.c#N){color:red}", RULES)),
    "sibling selectors": lambda: styled(each("i~i~i:nth-of-type(#N){color:red}", RULES), "<i>x</i>" * 5000),
    "one long list of selectors": lambda: styled(each("a#N,", 80_000) + "b{color:red}"),
    "one long selector": lambda: styled(fill("b ", 500_000) + "{color:red}"),
    "selectors in selectors": lambda: styled(fill(":is(:is(:is(b)))", 500_000) + "{color:red}"),
    "open selectors": lambda: styled(fill(":a([b=", 500_000) + "{color:red}"),
    "nested rules": lambda: styled("b{" + each("&.a#N &{top:0;", RULES)),
    "declarations around rules": lambda: styled(each("a#N,", 9000) + "b{" + "top:0;@a{}" * RULES),
    "rules that may apply": lambda: styled(each("b:has(a){top:#Npx;opacity:1}", RULES)),
    "media queries": lambda: styled(each("@media (min-width:#Npx)" + ",(color)" * 30 + "{}", RULES)),
    "open CSS comments": lambda: "<style>" + fill("/* "),
    "CSS braces": lambda: "<style>" + fill("{"),
    "closing CSS braces": lambda: "<style>" + fill("}"),
    "CSS brackets": lambda: "<style>a{" + fill("(["),
    "CSS escapes": lambda: "<style>a{" + fill("\\a"),
    "CSS content": lambda: "<style>a{" + fill("content:'a';"),
    "distinct declarations": lambda: "<p style='" + each("margin:#N;", 45_000) + "'>x",
    "distinct colours": lambda: each("<p style='background:hsl(#N 1% 1%) red'>x", MAX_TAGS),
    "gradients": lambda: each(
        "<p style='background:linear-gradient(" + "a#N,b#N,c#N,d#N," * 9 + ")'>x", 2000
    ),
    "long sums": lambda: styled(".a{font-size:calc(1.001em" + "+0" * 130 + ")}"),
    "distinct sums": lambda: each("<p style='font-size:calc(#Npx" + "+0" * 130 + ")'>x", 2000),
    "many effects": lambda: styled(".a{font-size:99.9%;transform:" + "translate(1em)" * 20 + "}"),
    "variables in variables": lambda: styled(".a{--a:" + "var(--a)" * 99 + ";margin:var(--a)}"),
    "many variables": lambda: styled("body{" + each("--#N:a;", 30_000) + "}.a{--a:b}"),
    "clipped text": lambda: "<p style='height:9px;overflow:hidden'>" + fill("<b>x y "),
    "hidden rare characters": lambda: "<p hidden>" + "".join(map(chr, range(0x20000, 0x3E000))),
    "names for colours": lambda: (
        "<p style='" + "".join(f"color:a{chr(0x4E00 + at)};" for at in range(20_000)) + "'>x"
    ),
    "reversed text": lambda: "<bdo dir=rtl>" + fill("<b>x y "),
}
