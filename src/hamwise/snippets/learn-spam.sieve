# Teaches what a user moves to Junk: /etc/dovecot/hamwise/learn-spam.sieve
require ["vnd.dovecot.pipe", "copy", "imap4flags"];

# `hamwise watch` sets this flag on the mail that it files, so that hamwise does not learn its own verdicts.
if not hasflag "$HamwiseFiled" {
  pipe :copy "hamwise-spamc" ["-L", "spam"];
}
