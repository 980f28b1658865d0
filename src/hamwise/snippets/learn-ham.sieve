# Teaches what a user takes out of Junk: /etc/dovecot/hamwise/learn-ham.sieve
require ["vnd.dovecot.pipe", "copy", "environment", "imap4flags", "imapsieve", "regex", "special-use",
  "variables"];

if environment :is "imap.mailbox" "Junk" {
  stop;
}

# From here on the message is the user's: if it goes back to Junk, that is a lesson.
removeflag "$HamwiseFiled";

# `hamwise watch` sets this flag on the mail that it takes out of Junk itself, as when a sweep is undone.
if hasflag "$HamwiseReturned" {
  stop;
}

# An upload does not say where it comes from, so only the mark of hamwise, SpamAssassin or rspamd
# can tell that it was in Junk.
if allof (
  environment :is "imap.cause" "APPEND",
  not header :matches "X-Hamwise" "spam;*",
  not header :is ["X-Spam-Flag", "X-Spam"] "yes"
) {
  stop;
}

# Nothing is learned from a move to Trash, to another folder for spam, or to a folder within either.
if environment :matches "imap.mailbox" "*" {
  set "folder" "${1}";
}
if string :regex "${folder}" "^([^./]*)[./]?([^./]*)" {
  set "first" "${1}";
  set "second" "${2}";
}
if string :regex "${folder}" "([^./]+)$" {
  set "last" "${1}";
}
if anyof (
  specialuse_exists "${folder}" "\\Trash",
  specialuse_exists "${folder}" "\\Junk",
  string :is :comparator "i;ascii-casemap" ["${first}", "${second}", "${last}"] [
    "junk", "spam",
    "trash", "bin", "deleted", "deleted items", "deleted messages", "wastebasket", "expunged",
    "recoverable items", "papierkorb", "gelöscht", "gelöschte elemente", "gelöschte objekte",
    "corbeille", "Éléments supprimés", "messages supprimés", "papelera", "elementos eliminados",
    "eliminados", "cestino", "posta eliminata", "lixeira", "lixo", "itens excluídos",
    "itens eliminados", "caixote do lixo", "prullenbak", "prullenmand", "verwijderde items",
    "papperskorg", "papperskorgen", "borttaget", "borttagna objekt", "papirkurv",
    "slettet post", "slettede elementer", "roskakori", "poistetut", "kosz", "elementy usunięte",
    "koš", "odstraněná pošta", "kuka", "törölt elemek", "Çöp", "Çöp kutusu", "silinmiş öğeler",
    "Κάδος", "Κάδος απορριμμάτων", "Διαγραμμένα", "Корзина", "Удаленные", "Удалённые", "Кошик",
    "Видалені", "ゴミ箱", "ごみ箱", "削除済みアイテム", "已删除", "已删除邮件", "废纸篓", "垃圾箱", "垃圾桶", "刪除的郵件", "휴지통",
    "지운 편지함", "المهملات", "العناصر المحذوفة", "אשפה", "פריטים שנמחקו"
  ]
) {
  stop;
}

pipe :copy "hamwise-spamc" ["-L", "ham"];
