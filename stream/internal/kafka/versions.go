package kafka

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"
)

// The first versions of these requests that know a topic by its id, which is
// what tells a re-created topic from the old one. Kafka 3.1 has both.
const (
	metadataVersion = 12
	fetchVersion    = 13
)

// neededVersions has the requests that photoz or kafka-go sends, and the
// versions of each of which the broker must accept one.
var neededVersions = []struct {
	request        kmsg.Key
	oldest, newest int16
}{
	{kmsg.Fetch, fetchVersion, fetchVersion},
	{kmsg.Metadata, metadataVersion, metadataVersion},
	{kmsg.ListOffsets, 5, 5},
	{kmsg.DescribeConfigs, 1, 1},
	{kmsg.Produce, 3, 8},
	{kmsg.FindCoordinator, 0, 0},
	{kmsg.JoinGroup, 1, 2},
	{kmsg.SyncGroup, 0, 0},
	{kmsg.Heartbeat, 0, 0},
	{kmsg.LeaveGroup, 0, 0},
	{kmsg.OffsetCommit, 2, 2},
	{kmsg.OffsetFetch, 1, 1},
}

// checkVersions names the requests that a broker lacks. Only an old Apache
// Kafka is cured by an upgrade, so the advice depends on what the broker is.
func checkVersions(offered *kmsg.ApiVersionsResponse) error {
	if err := codeError(offered.ErrorCode); err != nil {
		return err
	}
	var lacking []string
	tooNew := true
	for _, need := range neededVersions {
		i := slices.IndexFunc(offered.ApiKeys, func(api kmsg.ApiVersionsResponseApiKey) bool { return api.ApiKey == need.request.Int16() })
		if i < 0 {
			tooNew = false
			lacking = append(lacking, fmt.Sprintf("%s version %d (it offers none)", need.request.Name(), need.newest))
		} else if api := offered.ApiKeys[i]; api.MaxVersion < need.oldest || api.MinVersion > need.newest {
			tooNew = tooNew && api.MinVersion > need.newest
			lacking = append(lacking, fmt.Sprintf("%s version %d (it offers %d to %d)", need.request.Name(), need.newest, api.MinVersion, api.MaxVersion))
		}
	}
	requests := strings.Join(lacking, ", ")
	switch release := oldRelease(offered.ApiKeys); {
	case lacking == nil:
		return nil
	case tooNew:
		return fatalf("the broker no longer accepts %s: use a newer photoz", requests)
	case release != "":
		return fatalf("the broker is Apache Kafka %s, which lacks %s: use Kafka 3.1 or newer", release, requests)
	}
	return fatalf("the broker lacks %s. Its requests match no old release of Apache Kafka, so it may be a Kafka-compatible service or a proxy: "+
		"ask its provider for these versions, or use Apache Kafka", requests)
}

// oldRelease returns the release of Apache Kafka before 3.1 that offers just these versions, or "".
func oldRelease(offered []kmsg.ApiVersionsResponseApiKey) string {
	for _, name := range []string{"0.11.0", "1.0", "1.1", "2.0", "2.1", "2.2", "2.3", "2.4", "2.5", "2.6", "2.7", "2.8", "3.0"} {
		release := kversion.FromString(name)
		if !slices.ContainsFunc(offered, func(api kmsg.ApiVersionsResponseApiKey) bool {
			newest, known := release.LookupMaxKeyVersion(api.ApiKey)
			return !known || newest != api.MaxVersion
		}) {
			return name
		}
	}
	return ""
}
