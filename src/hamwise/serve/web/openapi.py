"""The OpenAPI description of the API. The tests hold every answer to it."""

from hamwise import __version__
from hamwise.limits import MAX_USER_CHARS
from hamwise.serve.web.inputs import MAX_DIGITS
from hamwise.values import ENGINES, LABELS
from hamwise.verdict.rules import RULES

DEFAULT_TOP = 15  # clues in an explanation, as for `hamwise explain`

Json = dict[str, object]


def _of(kind: str | list[str], meaning: str, **more: object) -> Json:
    return {"type": kind, "description": meaning, **more}


def _object(**properties: Json) -> Json:
    """Describe an object that has these keys. It may have more, as later releases may add some."""
    return {"type": "object", "required": list(properties), "properties": properties}


def _answer(meaning: str, schema: str) -> Json:
    content = {"application/json": {"schema": {"$ref": f"#/components/schemas/{schema}"}}}
    return {"description": meaning, "content": content}


def _query(name: str, schema: Json, *, required: bool = False) -> Json:
    return {"name": name, "in": "query", "required": required, "schema": schema}


_VERDICT = {
    "source": _of("string", "Always `http`."),
    "id": _of("string", "The message's identity in the ledger."),
    "verdict": _of("string", "What hamwise makes of it.", enum=[*LABELS, "unsure"]),
    "reason": _of("string", "The rule that decided: " + ", ".join(f"`{rule.name}`" for rule in RULES) + "."),
    "probability": _of("number", "That it is spam.", minimum=0, maximum=1),
    "log_odds": _of("number", "The natural logarithm of the odds for spam."),
    "engine": _of("string", "The engine that judged it."),
}
_CLUE = _object(
    token=_of("string", "Text from the message: escape it before you show it."),
    present=_of("boolean", "False if it is the token's absence that speaks."),
    log_ratio=_of("number", "The natural logarithm of its ratio. Below 0 it speaks for spam."),
    spam=_of("integer", "Spam lessons that have the token."),
    ham=_of("integer", "Ham lessons that have the token."),
)
_SIGN = _object(
    name=_of("string", "Its key in `adjustments`."),
    sentence=_of("string", "What was found. It may quote the message."),
    log_ratio=_of("number", "The natural logarithm of its ratio."),
)
_SCHEMAS = {
    "Verdict": _object(**_VERDICT),
    "Explanation": _object(
        **_VERDICT,
        summary=_of(
            "array",
            "Two or three plain sentences. They quote the message: escape them.",
            items={"type": "string"},
        ),
        signs=_of("array", "Clues whose ratios are known before any lesson.", items=_SIGN),
        log_r0=_of("number", "The prior's log-ratio. With the clues' and `log_rest` it makes -`log_odds`."),
        clues=_of("array", "The strongest first.", items=_CLUE),
        log_rest=_of("number", "The sum of all other log-ratios."),
        rest=_of("integer", "How many weaker clues are in `log_rest`."),
        adjustments=_of(
            "object", "The parts of `log_rest` that are no token's.", additionalProperties={"type": "number"}
        ),
        learned=_of(["string", "null"], "This very message's label in the ledger.", enum=[*LABELS, None]),
        notes=_of("array", "What else bore on the verdict.", items={"type": "string"}),
    ),
    "Change": _object(
        batch=_of(["integer", "null"], "For `hamwise undo`; null if nothing changed."),
        learned=_of("integer", "Messages that were new to the ledger."),
        relabelled=_of("integer", "Messages that had the other label."),
        known=_of("integer", "Messages that already had this label."),
        forgotten=_of("integer", "Messages that were taken out of the ledger."),
        skipped=_of("integer", "Messages to forget that were not in the ledger."),
    ),
    "Status": _object(
        spam=_of("integer", "Spam lessons; for a user, that user's own."),
        ham=_of("integer", "Ham lessons."),
        tokens=_of("integer", "Tokens in those lessons."),
        store=_of("string", "A path, or a URL without its password."),
        user=_of("string", "Empty for the site."),
        engine=_of("string", "The engine in the settings."),
        missing=_of("object", "Lessons still needed, by label.", additionalProperties={"type": "integer"}),
        cutoff=_of("number", "The probability from which a message is spam."),
        learned_at=_of(["number", "null"], "The time of the last lesson, in seconds since 1970."),
        needs_rebuild=_of("boolean", "A refit is under way, or was cut short."),
        missing_ham=_of("array", "Kinds of good mail that it has too little of.", items={"type": "string"}),
        level=_of("string", "The level of `hamwise tune` that is in force, or `fixed`."),
        expectation=_of("string", "What to expect of new mail, in a sentence."),
        suspects=_of("integer", "Lessons whose labels look wrong."),
    ),
    "Health": _object(status=_of("string", "Always `ok`.")),
    "Error": _object(error=_of("string", "The cause, for people."), code=_of("string", "For programs.")),
}
_REFUSALS = {
    "400": _answer("A parameter, the body or the Host header is wrong.", "Error"),
    "401": _answer("The access key is missing, unknown or revoked.", "Error"),
    "403": _answer("The access key may not do this, or the request comes from another site.", "Error"),
    "503": _answer("The store cannot be used. Deliver the mail, or try again later.", "Error"),
}
_BODY_REFUSALS = {
    "408": _answer("The body stopped coming.", "Error"),
    "413": _answer("The body is over `service.max_message_bytes`.", "Error"),
    "415": _answer("The body is a form, JSON, or compressed.", "Error"),
}

_USER = _query("user", _of("string", "The user that an administrator acts for.", maxLength=MAX_USER_CHARS))
_ENGINE = _query("engine", _of("string", "Instead of the one in the settings.", enum=list(ENGINES)))
_TEXT = _query("text", _of("boolean", "The body is plain text in UTF-8, and not mail.", default=False))
_LABEL = _query("label", _of("string", "What the message is.", enum=list(LABELS)), required=True)
_ID = _query("id", _of("string", "From a verdict, in place of the body.", pattern="^[0-9a-fA-F]{32}$"))
_TOP = _query(
    "top", _of("integer", "How many clues.", minimum=0, maximum=10**MAX_DIGITS - 1, default=DEFAULT_TOP)
)


def _operation(name: str, summary: str, answer: Json, *parameters: Json) -> Json:
    responses = {"200": answer, **_REFUSALS}
    return {"operationId": name, "summary": summary, "parameters": list(parameters), "responses": responses}


def _post(name: str, summary: str, answer: Json, *parameters: Json, required: bool = True) -> Json:
    content = {
        "message/rfc822": {"schema": _of("string", "The raw message.", format="binary")},
        "text/plain": {"schema": _of("string", "Plain text, with `text=true`.")},
    }
    more = {
        "requestBody": {"required": required, "content": content},
        "responses": {"200": answer, **_REFUSALS, **_BODY_REFUSALS},
    }
    return {"post": _operation(name, summary, answer, _USER, _TEXT, *parameters) | more}


_CHANGE = _answer("What changed. It is on disk.", "Change")
_METRICS: Json = {"description": "Summed over workers.", "content": {"text/plain": {"schema": {}}}}

DESCRIPTION = {
    "openapi": "3.1.0",
    "info": {"title": "hamwise", "version": __version__, "summary": "Judge mail, and teach the filter."},
    "security": [{"token": []}],
    "paths": {
        "/v1/classify": _post("classify", "Judge a message.", _answer("The verdict.", "Verdict"), _ENGINE),
        "/v1/explain": _post(
            "explain", "Show the chain behind a verdict.", _answer("The chain.", "Explanation"), _ENGINE, _TOP
        ),
        "/v1/learn": _post("learn", "Learn a message.", _CHANGE, _LABEL),
        "/v1/forget": _post("forget", "Take a message out of the ledger.", _CHANGE, _ID, required=False),
        "/v1/status": {"get": _operation("status", "Show what is known.", _answer("", "Status"), _USER)},
        "/metrics": {"get": _operation("metrics", "For Prometheus, as an administrator.", _METRICS)},
        "/healthz": {
            "get": _operation("health", "Check the store.", _answer("It can be read.", "Health"))
            | {"security": []}
        },
    },
    "components": {
        "schemas": _SCHEMAS,
        "securitySchemes": {"token": _of("http", "From `hamwise token create`.", scheme="bearer")},
    },
}
