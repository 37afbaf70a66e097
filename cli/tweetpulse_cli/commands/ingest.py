from argparse import Namespace
from contextlib import closing

from tweetpulse.bus.kafka_publisher import KafkaPublisher
from tweetpulse_cli.account import report_published
from tweetpulse_cli.interrupts import stop_on_signal
from tweetpulse_cli.wiring import kafka_from, replay_from


def execute(arguments: Namespace) -> None:
    replay = replay_from(arguments)
    with closing(KafkaPublisher(kafka_from(arguments))) as publisher:
        stop = stop_on_signal()
        try:
            replay.publish(publisher, stop)
        finally:
            if publisher.all_acknowledged():
                report_published(replay)
    if stop.is_set():
        raise KeyboardInterrupt
