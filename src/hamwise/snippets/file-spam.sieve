# Files the spam that a user's own rules left in the inbox: /etc/dovecot/hamwise/file-spam.sieve
require ["fileinto", "mailbox"];

if header :matches "X-Hamwise" "spam;*" {
  fileinto :create "Junk";
}
