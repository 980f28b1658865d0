"""The limit on the work that one message's pages may cause."""

from hamwise.limits import MAX_PAGE_STEPS, MAX_STYLE_RULES, MAX_TAGS


class OutOfSteps(Exception):
    """The pages have used all of `MAX_PAGE_STEPS`."""


class Budget:
    """What is left of each limit for one message.

    A step is about a microsecond of work, such as looking at one element or rule in a search. The prices were
    set by timing `benchmarks/page_shapes.py`. None depends on what is in a cache, so a
    message always gives the same tokens.
    """

    def __init__(self) -> None:
        self.tags = MAX_TAGS
        self.rules = MAX_STYLE_RULES
        self.steps = MAX_PAGE_STEPS

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps

    def spend_on_css(self, css: str) -> None:
        """Pay for parsing CSS, before it is parsed. Functions cost most, as some are colours."""
        steps = len(css) // 10
        if "(" in css or steps > 100:
            steps += 60 * css.count("(") + 12 * css.count(",") + 4 * sum(map(css.count, ";:}\\"))
        self.spend(steps)
