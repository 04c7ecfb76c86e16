package main

import (
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

// storedMessage is a message that release 0.1.0 wrote or read.
type storedMessage struct {
	Topic, Key string
	Headers    [][2]string
	Value      []byte
}

// releasePipeline rebuilds a pipeline as release 0.1.0 left it, and returns its
// dead letter, a client and the serve command. The input topic has the ids 0 to 29, of which 10 to 14 are
// from another producer, and one bad message. Up to 24 they are served, and up to 14 exported.
func releasePipeline(t *testing.T) (dead storedMessage, client *kgo.Client, serve string) {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	here, err := os.Getwd()
	check(err)
	stored := filepath.Join(here, "testdata/stream-0.1.0")
	embedded := withKafka(t, nil)
	check(os.CopyFS(".", os.DirFS(stored)))
	idOf := func(topic string) string {
		check(embedded.CreateTopic(topic, 1, nil))
		return hex.EncodeToString(embedded.TopicInfo(topic).TopicID[:])
	}
	// A broker chooses its topics' ids, so those of the stored run are replaced.
	newIDs := strings.NewReplacer("c943d8f010da477c4a3ceec615a6ed10", idOf("photometry"), "d6b285804862a6264c44d5317fe6d57b", idOf("redshifts"))
	check(os.WriteFile("release/_state.json", []byte(newIDs.Replace(readPage(t, "release/_state.json"))), 0o600))
	var messages []storedMessage
	check(json.Unmarshal([]byte(newIDs.Replace(readPage(t, "messages.json"))), &messages))

	client, err = kgo.NewClient(kgo.SeedBrokers(embedded.Address()))
	check(err)
	t.Cleanup(client.Close)
	dead, messages = messages[len(messages)-1], messages[:len(messages)-1]
	for _, m := range messages {
		record := &kgo.Record{Topic: m.Topic, Key: []byte(m.Key), Value: m.Value}
		for _, h := range m.Headers {
			record.Headers = append(record.Headers, kgo.RecordHeader{Key: h[0], Value: []byte(h[1])})
		}
		check(client.ProduceSync(t.Context(), record).FirstErr())
	}
	check(os.Symlink(filepath.Join(here, "../../model/testdata/format-1/default.model"), "stored.model"))
	return dead, client, "serve --model stored.model --in photometry --out redshifts --drain"
}

const (
	exportRelease = "export --topic redshifts -o release --drain"
	storedIDs     = "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29"
)

func TestAnExportOfTheReleaseIsCarriedOn(t *testing.T) {
	dead, client, serve := releasePipeline(t)
	// The group's offsets are gone, so every row is served again, and a file is published again too.
	runAll(t, exportRelease, "publish a.csv --topic photometry", serve, exportRelease)
	wantIDs(t, "[["+storedIDs+"]]")

	client.AddConsumeTopics(dead.Topic)
	record := client.PollRecords(t.Context(), 1).Records()[0]
	got := storedMessage{Topic: record.Topic, Key: string(record.Key), Value: record.Value}
	for _, h := range record.Headers {
		got.Headers = append(got.Headers, [2]string{h.Key, string(h.Value)})
	}
	if !reflect.DeepEqual(got, dead) {
		t.Errorf("the dead letter is %q, and was %q", got, dead)
	}
}

func TestATileIsConformedToAnExportOfTheRelease(t *testing.T) {
	_, _, serve := releasePipeline(t)
	tile := "r50,id,mag_u,mag_err_u,mag_g,mag_err_g,mag_r,mag_err_r,mag_i,mag_err_i,mag_z,mag_err_z\n2,99,,,18,0.02,17,0.02,16.5,0.02,16,0.02\n"
	if err := os.WriteFile("tile.csv", []byte(tile), 0o600); err != nil {
		t.Fatal(err)
	}
	// By way of another input, so that the tile is the first new message that the export meets.
	runAll(t, "publish tile.csv --topic tiles", serve+" --in tiles --out enriched --group photoz:photometry:redshifts")
	state := strings.Replace(readPage(t, "release/_state.json"), `"topic":"redshifts"`, `"topic":"enriched"`, 1)
	if err := os.WriteFile("release/_state.json", []byte(state), 0o600); err != nil {
		t.Fatal(err)
	}
	mustRun(t, "export --topic enriched -o release --drain --skip-lost")
	wantIDs(t, "[[0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 99]]")
}
