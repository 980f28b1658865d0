"""`hamwise tune`: show what each level would junk and lose, and choose one."""

import argparse

from hamwise.cli.opening import opened
from hamwise.cli.output import command, inform, report
from hamwise.errors import InputError
from hamwise.filter import Filter
from hamwise.formatting import forecasts
from hamwise.values import LEVELS
from hamwise.verdict import levels
from hamwise.verdict.levels import Outlook

_DEFAULT = "default"
_ROW = "{:<2}{:<10}{:<20}{}"


def define_tune(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "level",
        nargs="?",
        type=str.lower,
        choices=(*LEVELS, _DEFAULT),
        metavar="LEVEL",
        help=f"one of {', '.join(LEVELS)}; or {_DEFAULT}, to follow the site's level or the settings",
    )
    parser.set_defaults(run=_tune)


def _tune(args: argparse.Namespace) -> None:
    with opened(args) as spam_filter:
        if args.level:
            levels.set_level(spam_filter, None if args.level == _DEFAULT else args.level)
        spam_filter.refits.finish_upgrade(spam_filter.model)
        outlook = levels.outlook(spam_filter)
    if args.level:
        inform(f"The level for {spam_filter.user or 'the site'} is now {outlook.level}.")
    if outlook.forecasts:
        _show(args, outlook)
    elif not args.level:
        raise InputError(_why_no_forecast(args, spam_filter, outlook))


def _show(args: argparse.Namespace, outlook: Outlook) -> None:
    if not args.json:
        print(_ROW.format("", "Level", "Spam junked", "Good mail junked"))
    for forecast in outlook.forecasts:
        junked, lost = forecast.spam_junked, forecast.ham_lost
        line = _ROW.format(
            "*" * (forecast.level == outlook.level),
            forecast.level,
            f"{junked.likely:.0%} ({forecasts.spam_junked_range(junked)})",
            f"{forecasts.ham_lost(lost)} ({forecasts.ham_lost_range(lost)})",
        )
        report(args, forecasts.forecast_record(forecast, outlook), line)
    if args.json:
        return
    print(
        f"\nThese come from {outlook.held_out_spam:,} spam and {outlook.held_out_ham:,} ham of your lessons, "
        "each judged as if from a stranger.\nNew mail will probably fall within the brackets."
    )
    if outlook.level == "fixed":
        print(f"* is in force. {levels.TO_USE_A_LEVEL}")
    else:
        print(f"* is in force. To choose another: {command(args, 'tune LEVEL')}")


def _why_no_forecast(args: argparse.Namespace, spam_filter: Filter, outlook: Outlook) -> str:
    if spam_filter.settings.engine != "tuned":
        return (
            f"Only the `tuned` engine has levels. `{command(args, 'evaluate')}` advises on a fixed cut-off."
        )
    return (
        f"{outlook.spam:,} spam and {outlook.ham:,} ham are too few lessons to forecast from, "
        "or come from too few senders. "
        f"Teach more with `{command(args, 'train')}`."
    )
