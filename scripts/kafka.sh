#!/usr/bin/env bash
# Runs one Apache Kafka broker (KRaft) on loopback, for tests. Needs Java 17 and Maven.
#
#   scripts/kafka.sh start     an empty broker; prints its address
#   scripts/kafka.sh restart   stops it and starts it again with its data
#   scripts/kafka.sh stop      stops it and deletes its data
#   scripts/kafka.sh pid       prints its process id
#
# KAFKA_PORT (19092) is the client port, and the next one is the controller's.
# KAFKA_HEAP (512m) is the JVM's heap. Jars and data go to KAFKA_CACHE (.cache/kafka).
#
# If TEST_KAFKA_SECURE names a folder, the port after the controller's demands TLS, a client
# certificate and a SASL login. The folder gets its address and the certificates. Needs openssl.
set -euo pipefail

version=4.1.0
port=${KAFKA_PORT:-19092}
cache=${KAFKA_CACHE:-$(cd "$(dirname "$0")/.." && pwd)/.cache/kafka}
jars=$cache/$version
run=$cache/run-$port
secure=${TEST_KAFKA_SECURE:-}

fetch() {
	[ -d "$jars" ] && return
	mkdir -p "$cache"
	local work
	work=$(mktemp -d "$cache/fetch.XXXXXX")
	cat >"$work/pom.xml" <<EOF
<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>photoz</groupId><artifactId>kafka</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>$version</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
EOF
	mvn -q -B -f "$work/pom.xml" -DoutputDirectory="$work/jars" \
		org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies >&2
	mv "$work/jars" "$jars"
	rm -r "$work"
}

# The user, password and lifetime of a login are those of stream/connect_test.go.
secure_settings() {
	mkdir -p "$secure"
	for name in broker client; do
		openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj "/CN=$name" \
			-addext subjectAltName=IP:127.0.0.1 -keyout "$secure/$name.key" -out "$secure/$name.crt" 2>"$run/log" ||
			fail "could not make a certificate"
	done
	cat "$secure/broker.key" "$secure/broker.crt" >"$run/broker.pem"
	cp "$secure/client.crt" "$run/trusted.pem"
	echo "127.0.0.1:$((port + 2))" >"$secure/address"
	local listener=listener.name.sasl_ssl modules=org.apache.kafka.common.security
	cat <<EOF
listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL
ssl.keystore.type=PEM
ssl.keystore.location=$run/broker.pem
ssl.truststore.type=PEM
ssl.truststore.location=$run/trusted.pem
$listener.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512
connections.max.reauth.ms=3000
$listener.plain.sasl.jaas.config=$modules.plain.PlainLoginModule required user_vera="correct horse";
$listener.scram-sha-256.sasl.jaas.config=$modules.scram.ScramLoginModule required;
$listener.scram-sha-512.sasl.jaas.config=$modules.scram.ScramLoginModule required;
EOF
}

format() {
	rm -rf "$run"
	mkdir -p "$run"
	cat >"$run/server.properties" <<EOF
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:$((port + 1))
controller.listener.names=CONTROLLER
listeners=PLAINTEXT://127.0.0.1:$port,CONTROLLER://127.0.0.1:$((port + 1))${secure:+,SASL_SSL://127.0.0.1:$((port + 2))}
log.dirs=$run/data
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
group.initial.rebalance.delay.ms=0
group.min.session.timeout.ms=1000
log.cleaner.dedupe.buffer.size=8388608
EOF
	local users=()
	if [ -n "$secure" ]; then
		secure_settings >>"$run/server.properties"
		for bits in 256 512; do
			users+=(--add-scram "SCRAM-SHA-$bits=[name=vera,password=correct horse]")
		done
	fi
	java -cp "$jars/*" kafka.tools.StorageTool format --config "$run/server.properties" ${users[@]+"${users[@]}"} \
		--cluster-id cGhvdG96LXRlc3RzLTAwMA >"$run/log" 2>&1 || fail "could not format $run/data"
}

fail() {
	tail -n 30 "$run/log" >&2
	echo "kafka.sh: $1" >&2
	exit 1
}

# The command line is checked because an old process id may have been reused.
running() {
	[ -f "$run/pid" ] && ps -ww -o args= -p "$(cat "$run/pid")" | grep -qF "$run/server.properties"
}

launch() {
	: >"$run/log"
	nohup java "-Xmx${KAFKA_HEAP:-512m}" -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "$jars/*" \
		kafka.Kafka "$run/server.properties" >>"$run/log" 2>&1 </dev/null &
	echo $! >"$run/pid"
	for _ in $(seq 900); do
		sleep 0.2
		if grep -q 'Kafka Server started' "$run/log"; then
			echo "127.0.0.1:$port"
			return
		fi
		running || fail "the broker exited"
	done
	halt
	fail "the broker did not start in three minutes"
}

halt() {
	running || return 0
	kill "$(cat "$run/pid")"
	for _ in $(seq 300); do
		running || return 0
		sleep 0.2
	done
	kill -KILL "$(cat "$run/pid")"
}

case ${1:-} in
start)
	halt
	fetch
	format
	launch
	;;
restart)
	halt
	launch
	;;
stop)
	halt
	rm -rf "$run"
	;;
pid)
	running && cat "$run/pid"
	;;
*)
	echo "usage: $0 start|restart|stop|pid" >&2
	exit 2
	;;
esac
