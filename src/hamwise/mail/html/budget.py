"""The limit on the work that one message's pages may cause."""

from hamwise.limits import MAX_PAGE_STEPS, MAX_STYLE_RULES, MAX_TAGS


class OutOfSteps(Exception):
    """The pages have used all of `MAX_PAGE_STEPS`."""


class Budget:
    """What is left of each limit. A step is one element or rule that is looked at in a search."""

    def __init__(self) -> None:
        self.tags = MAX_TAGS
        self.rules = MAX_STYLE_RULES
        self.steps = MAX_PAGE_STEPS

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OutOfSteps
