# Stamps with the recipient's verdict, and files nothing: /etc/dovecot/hamwise/deliver.sieve
require "vnd.dovecot.filter";

filter "hamwise-spamc";
