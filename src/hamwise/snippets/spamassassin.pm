# The plug-in that asks hamwise, for SpamAssassin: /etc/spamassassin/hamwise.pm
package Mail::SpamAssassin::Plugin::Hamwise;

use strict;
use warnings;
use parent 'Mail::SpamAssassin::Plugin';
use IO::Socket::IP;
use Mail::SpamAssassin::Timeout;

my $ADDRESS = '127.0.0.1:7830';
my $TIMEOUT = 30;    # seconds; hamwise itself gives up on its store after 25

sub new {
    my ($class, $spamassassin) = @_;
    my $self = $class->SUPER::new($spamassassin);
    $self->register_eval_rule('check_hamwise', $Mail::SpamAssassin::Conf::TYPE_HEAD_EVALS);
    return $self;
}

# Whether hamwise's verdict is $wanted. hamwise is asked once for each message.
sub check_hamwise {
    my ($self, $status, $wanted) = @_;
    return 0 if $status->{disable_auto_learning};    # the dummy message of --lint, or of spamd's start
    $status->{hamwise_verdict} //= verdict($self->{main}{username}, $status->get_message->get_pristine);
    return $status->{hamwise_verdict} eq $wanted ? 1 : 0;
}

# `spam`, `ham`, `unsure` or `error`, by the model of the user for whom SpamAssassin is scanning.
sub verdict {
    my ($user, $message) = @_;
    $user = '' if !defined $user || $user =~ /[\x00-\x1f]/;
    my $reply = '';
    my $timer = Mail::SpamAssassin::Timeout->new({ secs => $TIMEOUT });
    my $failure = $timer->run_and_catch(sub {
        local $SIG{PIPE} = 'IGNORE';
        my $socket = IO::Socket::IP->new(PeerAddr => $ADDRESS) or die "$@\n";
        print $socket "REPORT SPAMC/1.2\r\nUser: $user\r\nContent-length: " . length($message) . "\r\n\r\n",
            $message;
        $reply = join '', <$socket>;
    });
    return $1 if $reply =~ /\r\n\r\n(spam|ham|unsure|error);/;
    warn "hamwise: no verdict from $ADDRESS: " . ($failure || "no answer\n");
    return 'error';
}

1;
