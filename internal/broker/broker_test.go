package broker

import (
	"strings"
	"testing"
)

func TestDataFolderOutlivesTheBrokerAndIsNotShared(t *testing.T) {
	dir := t.TempDir()
	first, err := Start("127.0.0.1:0", dir)
	if err != nil {
		t.Fatal(err)
	}
	if err := first.CreateTopic("photometry", 2, nil); err != nil {
		t.Fatal(err)
	}
	id := first.TopicInfo("photometry").TopicID
	if _, err := Start("127.0.0.1:0", dir); err == nil || !strings.Contains(err.Error(), "another broker") {
		t.Errorf("a second broker on the folder: %v", err)
	}
	if _, err := Start(first.Address(), ""); err == nil || !strings.Contains(err.Error(), "--listen") {
		t.Errorf("a second broker on the address: %v", err)
	}
	first.Close()

	second, err := Start("127.0.0.1:0", dir)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	if topic := second.TopicInfo("photometry"); topic == nil || topic.TopicID != id {
		t.Errorf("after a restart the topic is %+v", topic)
	}
}
