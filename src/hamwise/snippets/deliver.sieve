# Judges by the recipient's model, and files spam: /etc/dovecot/hamwise/deliver.sieve
require ["vnd.dovecot.filter", "envelope", "fileinto", "mailbox"];

filter "hamwise-spamc";

# List any POP3 users here, as they cannot see Junk: ["pat@example.org", "pat+*@example.org"].
if allof (header :matches "X-Hamwise" "spam;*", not envelope :matches "to" ["pop3-user@example.invalid"]) {
  fileinto :create "Junk";
}
