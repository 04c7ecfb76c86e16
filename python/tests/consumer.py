"""Print each row's id and z_phot once, until the topic is quiet: python consumer.py BROKERS TOPIC"""

import json
import sys

import pyarrow as pa
from confluent_kafka import Consumer, KafkaException

brokers, topic = sys.argv[1:]
# This reads from the start each time. To resume instead, store `seen` together with the offsets.
settings = {"group.id": "example", "auto.offset.reset": "earliest", "enable.auto.commit": "false"}
consumer = Consumer({"bootstrap.servers": brokers, **settings})
consumer.subscribe([topic])
seen = set()

while (message := consumer.poll(timeout=5)) is not None:
    if message.error():
        raise KafkaException(message.error())
    headers = dict(message.headers() or [])
    runs = json.loads(headers["photoz.rows"] or "")
    places = [(offset, row) for offset, first, count in runs for row in range(first, first + count)]
    table = pa.ipc.open_stream(message.value()).read_all()
    made_with = table.schema.metadata.get(b"photoz.settings", b"{}")
    for place, row in zip(places, table.select(["id", "z_phot"]).to_pylist(), strict=True):
        if (identity := (headers["photoz.group"], made_with, headers["photoz.source"], place)) not in seen:
            seen.add(identity)
            print(row["id"], row["z_phot"])
consumer.close()
