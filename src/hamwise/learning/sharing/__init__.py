"""Let the spam that users report help the other users, in two ways.

One user's report stops copies of that message: see `fingerprints.py`, and the rule in `verdict/reported.py`.
The site's weights learn only what several users agree on: see `agreement.py`. `reconcile.py` keeps both in
step with the users' ledgers. Ham is never shared, as it is private.
"""
