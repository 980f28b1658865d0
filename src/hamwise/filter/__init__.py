"""Classify, explain, learn and forget: the layer that joins mail, engines and store."""

from hamwise.errors import cause_of
from hamwise.filter.core import Filter
from hamwise.filter.delivery import Delivery, deliver, failure
from hamwise.filter.reading import read

__all__ = ["Delivery", "Filter", "cause_of", "deliver", "failure", "read"]
