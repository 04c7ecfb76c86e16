"""Send a Parquet catalogue to a topic: python producer.py BROKERS TOPIC FILE"""

import sys

import pyarrow as pa
import pyarrow.parquet as pq
from confluent_kafka import Producer

brokers, topic, path = sys.argv[1:]
# Without idempotence, a retry would arrive as new rows.
producer = Producer({"bootstrap.servers": brokers, "enable.idempotence": True})
errors: list[object] = []

for batch in pq.ParquetFile(path).iter_batches(batch_size=1000):  # a message must stay under 1 MB
    value = pa.BufferOutputStream()
    with pa.ipc.new_stream(value, batch.schema) as writer:
        writer.write_batch(batch)
    producer.produce(topic, value.getvalue().to_pybytes(), on_delivery=lambda error, _: errors.append(error))
    while len(producer) > 100:  # wait for the broker rather than queue the whole file
        producer.poll(0.1)

producer.flush()
if failure := next(filter(None, errors), None):
    sys.exit(f"not every row was delivered: {failure}")
