"""Ask Chromium which words of a page it draws, with scripts off and every request blocked.

A word is drawn if the screen changes where it stands when all text is made transparent, it is large enough
to read, and nothing has clipped it away. None of this uses hamwise's own reading of CSS.
"""

import io
from contextlib import contextmanager
from typing import NamedTuple

from PIL import Image, ImageChops
from playwright.sync_api import sync_playwright

from hamwise.mail.html.page import read_page
from hamwise.tokens.words import words

WIDTH, HEIGHT, MAX_HEIGHT = 1280, 720, 12_000
LEAST_CHANGE = 8  # of one channel of one pixel
LEAST_HEIGHT = 3.5  # pixels of a line

# For each run of characters without white space: its text, whether it goes on from the run before,
# and the boxes in which it can be hit.
_RUNS = """([leastHeight, maxHeight]) => {
  const runs = [], texts = [];
  const walker = document.createTreeWalker(document.documentElement, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) texts.push(walker.currentNode);
  for (const node of texts) {
    const parent = node.parentElement;
    if (parent.closest("script, style, title, iframe, noembed, noframes")) continue;
    let boxed = parent;
    while (getComputedStyle(boxed).display == "contents") boxed = boxed.parentElement;
    const shown = boxed.checkVisibility({opacityProperty: true})
      && getComputedStyle(parent).visibility == "visible";
    for (const match of node.data.matchAll(/[\\S\\ufeff]+/g)) {
      const range = document.createRange();
      range.setStart(node, match.index);
      range.setEnd(node, match.index + match[0].length);
      // What a reader would have to scroll to, past the screenshot, is left out of both texts.
      const {top, left, width} = range.getBoundingClientRect();
      if (shown && (left + width / 2 > innerWidth || (innerHeight == maxHeight && top > maxHeight - 30)))
        continue;
      const boxes = [...(shown ? range.getClientRects() : [])].filter(box => box.height >= leastHeight
        && box.width >= 1
        && document.elementsFromPoint(box.left + box.width / 2, box.top + box.height / 2).includes(boxed));
      runs.push([match[0], match.index == 0, boxes.map(box => [box.left, box.top, box.right, box.bottom])]);
    }
  }
  for (const template of document.querySelectorAll("template"))
    runs.push([template.content.textContent, false, []]);
  return runs;
}"""
_ERASE_TEXT = """() => {
  for (const element of document.querySelectorAll("*")) {
    const style = element.style, clipped = getComputedStyle(element).backgroundClip == "text";
    if (!style) continue;
    style.setProperty("transition", "none", "important");
    style.setProperty("-webkit-text-fill-color", "transparent", "important");
    style.setProperty("-webkit-text-stroke-width", "0", "important");
    style.setProperty("text-shadow", "none", "important");
    if (element.matches("text, tspan")) style.setProperty("fill", "transparent", "important");
    if (clipped) style.setProperty("background", "none", "important");
  }
}"""


@contextmanager
def chromium(program):
    """Yield a function from HTML to the text that is drawn and the text that is not."""
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(
            executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
        ) as browser,
        browser.new_context(java_script_enabled=False, offline=True) as context,
    ):
        tab = context.new_page()
        served = []

        def answer(route):
            """The page comes from memory. Any other request fails, and leaves the page where it is."""
            if served:
                route.fulfill(body=served.pop(), content_type="text/html; charset=utf-8")
            else:
                route.abort("aborted")

        context.route("**/*", answer)

        def draw(html):
            tab.set_viewport_size({"width": WIDTH, "height": HEIGHT})
            served.append(html.encode(errors="replace"))
            tab.goto("http://page.invalid/")
            return _drawn_and_not(tab)

        yield draw


def _drawn_and_not(tab):
    height = tab.evaluate("Math.max(document.documentElement.scrollHeight, document.body?.scrollHeight ?? 0)")
    tab.set_viewport_size({"width": WIDTH, "height": min(max(height, HEIGHT), MAX_HEIGHT)})
    runs = tab.evaluate(_RUNS, [LEAST_HEIGHT, MAX_HEIGHT])
    with_text = _screen(tab)
    tab.evaluate(_ERASE_TEXT)
    change = ImageChops.difference(with_text, _screen(tab))
    drawn, undrawn, last = [], [], None
    for text, goes_on, boxes in runs:
        if any(high >= LEAST_CHANGE for box in boxes for _, high in change.crop(_inner(*box)).getextrema()):
            left, top, _, bottom = boxes[0]
            touches = (
                goes_on and last and abs(left - last[2]) < 1 and top < last[3] - 2 and bottom > last[1] + 2
            )
            drawn.append(text if touches else " " + text)
            last = boxes[-1]
        else:
            undrawn.append(text)
    return "".join(drawn), " ".join(undrawn)


def _inner(left, top, right, bottom):
    """The middle of a box, which the letters of its neighbours do not reach."""
    across, down = min(2, (right - left) / 4), (bottom - top) / 4
    return int(left + across), int(top + down), int(right - across) + 1, int(bottom - down) + 1


def _screen(tab):
    return Image.open(io.BytesIO(tab.screenshot(caret="initial"))).convert("RGB")


class Comparison(NamedTuple):
    """The distinct words of one page."""

    drawn: set[str]
    hidden: set[str]  # in the page, and drawn nowhere
    missed: set[str]  # drawn, but not among hamwise's shown words
    counted: set[str]  # hidden, but among them


def taken_for_drawn(html):
    """A quotation and a gateway's banner are drawn too, although they are not the message's own text."""
    page = read_page(html)
    return " ".join((page.text, page.quoted, page.banner))


def compare(html, draw):
    drawn, undrawn, shown = (
        {word for word in words(text) if ":" not in word} for text in (*draw(html), taken_for_drawn(html))
    )
    return Comparison(drawn, undrawn - drawn, drawn - shown, (undrawn - drawn) & shown)
