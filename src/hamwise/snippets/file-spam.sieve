# Files the spam that a user's own rules left in the inbox: /etc/dovecot/hamwise/file-spam.sieve
require ["envelope", "fileinto", "mailbox"];

# List any POP3 users here, as they cannot see Junk: ["pat@example.org", "pat+*@example.org"].
if allof (header :matches "X-Hamwise" "spam;*", not envelope :matches "to" ["pop3-user@example.invalid"]) {
  fileinto :create "Junk";
}
