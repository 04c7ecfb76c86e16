package stream

import (
	"errors"

	"github.com/photoz/photoz/setting"
	"github.com/photoz/photoz/stream/internal/dataset"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Failures that a restart alone does not cure. Test for them with [errors.Is].
var (
	// ErrLost means that messages were gone before they were read. See ReadOptions.SkipLost.
	ErrLost = kafka.ErrLost
	// ErrBadRun means that a run of bad messages was left uncommitted. See ReadOptions.SkipBad.
	ErrBadRun = errors.New("the messages are all bad")
	// ErrRefusedSource means that ServeOptions.Check refused the first rows of a source.
	ErrRefusedSource = errors.New("the first rows were refused")
	// ErrStaleState means that an export's folder has files that its state does not know.
	ErrStaleState = dataset.ErrStale
)

// The options that errors name.
const (
	settingIn              setting.Name = "In"
	settingOut             setting.Name = "Out"
	settingTopic           setting.Name = "Topic"
	settingGroup           setting.Name = "Group"
	settingKeyColumn       setting.Name = "KeyColumn"
	settingKeyType         setting.Name = "KeyType"
	settingWorkers         setting.Name = "Workers"
	settingPartitions      setting.Name = "Partitions"
	settingMessageRows     setting.Name = "MessageRows"
	settingMaxMessageBytes setting.Name = "MaxMessageBytes"
	settingSessionTimeout  setting.Name = "SessionTimeout"
	settingShutdownTimeout setting.Name = "ShutdownTimeout"
	settingSkipLost        setting.Name = "SkipLost"
	settingSkipBad         setting.Name = "SkipBad"
	settingDeadLetter      setting.Name = "DeadLetter"
	settingMaxDecodedBytes setting.Name = "MaxDecodedBytes"
	settingMaxBadRun       setting.Name = "MaxBadRun"
	settingDir             setting.Name = "ExportOptions.Dir"
	settingFormat          setting.Name = "ExportOptions.Format"
	settingFileBytes       setting.Name = "FileBytes"
	settingFileAge         setting.Name = "FileAge"
)

func notNegative[T ~int | ~int64](name setting.Name, value T) error {
	if value < 0 {
		return setting.Errorf("%s is %v, and cannot be negative", name, value)
	}
	return nil
}
