"""The part of a browser that decides whether a piece of text is drawn. `mail.page` is its one user.

`tags` splits a page, and `tree` nests the tags as a browser does. `sheets`, `selectors` and `declarations`
read CSS, `cascade` finds each element's declarations, and `look` and `boxes` say what they do to its text.

Libraries were tried first. lxml nests broken HTML unlike a browser, which lets a sender choose what is
read. Parsers that follow the standard take quadratic time on some pages. tinycss2 needs more time for a
newsletter's CSS than the whole message may take, so it only reads the rarer colours.
"""
