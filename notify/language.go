package notify

import (
	"fmt"

	"github.com/fleetcron/fleetcron/alert"
)

// A Language is the language of a message's labels. A cause is sent as the task or the scheduler wrote it.
type Language string

// The languages.
const (
	English Language = "en"
	Chinese Language = "zh" // Simplified Chinese
)

// A translation has the fixed texts of a message. Those with a % verb are format strings.
type translation struct {
	firing, reminder, resolved, test            string
	scheduled, cause, taskCount, examples       string
	startedAt, resolvedAt, omitted, otherAlerts string
	alertCount                                  string
	kinds                                       map[alert.Kind]string
}

func findTranslation(language Language) (*translation, error) {
	switch language {
	case "", English:
		return &english, nil
	case Chinese:
		return &chinese, nil
	}
	return nil, fmt.Errorf("language %q is not supported, expected %q or %q", language, English, Chinese)
}

var english = translation{
	firing: "[FIRING]", reminder: "[STILL FIRING]", resolved: "[RESOLVED]", test: "[TEST]",
	scheduled:   "Tick: %s",
	cause:       "Cause: %s",
	taskCount:   "Tasks: %d",
	alertCount:  "Alerts: %d",
	examples:    "Examples: %s",
	startedAt:   "Since: %s",
	resolvedAt:  "Resolved: %s",
	omitted:     "Not shown: %d firing, %d resolved",
	otherAlerts: " (+%d more)",
	kinds: map[alert.Kind]string{
		alert.Failing:          "failing",
		alert.Missed:           "tick missed",
		alert.Stalled:          "run stalled",
		alert.Unassigned:       "no replica can run it",
		alert.Unconfigured:     "not configured",
		alert.Blocked:          "blocked by an upstream",
		alert.DeadlineExceeded: "deadline exceeded",
		alert.LongRunning:      "running too long",
		alert.ConfigRejected:   "config edit rejected",
		alert.SourceUnreadable: "config source unreadable",
		alert.RedisUnreachable: "Redis unreachable",
		alert.Summary:          "alerts that fired and resolved while this receiver was unavailable",
		alert.Test:             "test message",
	},
}

var chinese = translation{
	firing: "[告警]", reminder: "[持续告警]", resolved: "[已恢复]", test: "[测试]",
	scheduled:   "调度时间：%s",
	cause:       "原因：%s",
	taskCount:   "任务数：%d",
	alertCount:  "告警数：%d",
	examples:    "例如：%s",
	startedAt:   "开始时间：%s",
	resolvedAt:  "恢复时间：%s",
	omitted:     "未显示：%d 条告警，%d 条已恢复",
	otherAlerts: "（另有 %d 条）",
	kinds: map[alert.Kind]string{
		alert.Failing:          "运行失败",
		alert.Missed:           "错过调度",
		alert.Stalled:          "运行卡住",
		alert.Unassigned:       "没有可运行的副本",
		alert.Unconfigured:     "未配置",
		alert.Blocked:          "被上游阻塞",
		alert.DeadlineExceeded: "超过截止时间",
		alert.LongRunning:      "运行时间过长",
		alert.ConfigRejected:   "配置修改被拒绝",
		alert.SourceUnreadable: "无法读取配置源",
		alert.RedisUnreachable: "无法连接 Redis",
		alert.Summary:          "接收端不可用期间触发并已恢复的告警",
		alert.Test:             "测试消息",
	},
}
